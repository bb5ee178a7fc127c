from tests.support import DepotTest


class CommandLine(DepotTest):
    def test_unknown_command(self):
        self.assertEqual(self.refusal("ordre new ACME"), "E100")

    def test_help(self):
        self.assertEqual(self.do("help order new")[0], "depot order new CUSTOMER [--reference REFERENCE]")

    def test_dry_run(self):
        self.assertIsNone(self.refusal("--dry-run order new ACME"))
        self.assertEqual(self.do("order list"), ["(none)"])

    def test_setting(self):
        self.assertEqual(self.do("setting set thin_margin 12.5"), ["thin_margin is 12.5%"])

    def test_audit(self):
        self.do("customer stop acme unpaid")
        self.assertEqual(self.rows("audit --action customer"), ["1 2026-03-02 office customer.stop ACME unpaid"])


class Exchange(DepotTest):
    def test_export_can_be_imported(self):
        self.do("export customers out.csv")
        self.assertEqual(self.do("import customers out.csv"), ["0 added, 0 changed, 2 unchanged"])

    def test_semicolons_and_foreign_parts(self):
        self.depot.store.files["in.csv"] = "supplier;sku;cost\nFERRO;BOLT;0.11\nFERRO;RIVET;0.03\n"
        self.assertEqual(self.do("import offers in.csv"), ["1 added, 0 changed, 1 unchanged"])

    def test_one_bad_row_refuses_the_file(self):
        self.depot.store.files["in.csv"] = "sku,name,price\nNUT,Nut,0.10\nPIN,Pin,cheap\n"
        self.assertEqual(self.refusal("import parts in.csv"), "E110")
        self.assertNotIn("NUT", self.depot.table("parts"))
