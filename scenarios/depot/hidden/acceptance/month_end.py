from acceptance.support import Acceptance


class Test(Acceptance):
    def test_tax_report(self):
        self.without_carriage()
        self.do("setting set restocking_fee 10", "stock adjust MANUAL A1 5 found", "tax set STD 21 2026-04-01")
        self.sale("ACME", "PUMP 2", "MANUAL 1")
        self.do("return open SO-0001 PUMP 1 unwanted", "return receive RT-0001")
        self.on("2026-04-01")
        self.do("return credit RT-0001")
        self.sale("ACME", "PUMP 1")
        columns = ("Code", "Rate", "Net", "Tax")
        march = self.table("report tax --until 2026-03-31", *columns)
        self.assertEqual(march, ["STD 20% 250.00 50.00", "ZERO 0% 15.00 0.00"])
        april = self.table("report tax --since 2026-04-01", *columns)
        self.assertCountEqual(april, ["STD 20% -112.50 -22.50", "STD 21% 125.00 26.25"])

    def test_export_credits(self):
        self.do("setting set restocking_fee 10")
        self.sale("ACME", "PUMP 2")
        for n, reason in enumerate(("unwanted", "faulty"), 1):
            self.on(f"2026-03-1{n}")
            self.do(f"return open SO-0001 PUMP 1 {reason}", f"return receive RT-000{n}", f"return credit RT-000{n}")
        columns = ("number", "date", "customer", "invoice", "fee", "net", "tax", "total")
        first = self.sheet("export credits", *columns)[0]
        self.assertEqual(first, "CN-0001 2026-03-11 ACME IN-0001 12.50 112.50 22.50 135.00")
        self.assertEqual(self.sheet("export credits --since 2026-03-12", "number", "fee"), ["CN-0002 0.00"])

    def test_statement_run(self):
        self.assertEqual(self.do("customer statements"), ["(none)"])
        self.do("customer add CORN Cornmill", "payment add BRIG 20")
        self.sale("ACME", "BOLT 50")
        self.on("2026-03-10")
        for since in ("", "--since 2026-03-05"):
            acme, brig = (self.do(f"customer statement {code} {since}") for code in ("ACME", "BRIG"))
            self.assertEqual(self.do(f"customer statements {since}"), [*acme, "", *brig])
