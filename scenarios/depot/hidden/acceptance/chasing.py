from acceptance.support import Acceptance


class Test(Acceptance):
    def test_overdue_report(self):
        self.without_carriage()
        self.do("customer add CORN Cornmill")
        for customer, pumps in (("ACME", 1), ("BRIG", 1), ("CORN", 1), ("CORN", 2)):
            self.sale(customer, f"PUMP {pumps} --price 100")
        self.do("payment add BRIG 50")
        self.on("2026-03-30")
        self.assertEqual(self.table("report overdue", "Customer"), ["BRIG"])
        self.sale("ACME", "BEARING 10")
        self.on("2026-03-31")
        rows = self.table("report overdue", "Customer", "Invoices", "Owing")
        self.assertEqual(rows, ["CORN 2 360.00", "ACME 1 120.00", "BRIG 1 70.00"])

    def test_remind_run(self):
        self.sale("BRIG", "BOLT 50")
        for day, line in (
            ("2026-03-16", "(none)"),
            ("2026-03-17", "IN-0001 reminder 1"),
            ("2026-03-23", "(none)"),
            ("2026-03-24", "IN-0001 reminder 2"),
            ("2026-03-25", "(none)"),
        ):
            self.on(day)
            self.assertEqual(self.do("invoice remind"), [line])
        self.assertEqual(self.actions("IN-0001").count("invoice.remind"), 2)
        self.on("2026-04-20")
        self.assertEqual(self.do("payment add BRIG 100", "invoice remind"), ["(none)"])

    def test_overdue_block(self):
        self.sale("BRIG", "BOLT 50")
        self.on("2026-04-15")
        self.order("BRIG", "BOLT 50", until="order confirm")
        self.on("2026-04-16")
        self.assertEqual(self.refusal(f"order confirm {self.order('BRIG', 'BOLT 50')}"), "E320")
        self.order("ACME", "BOLT 50", until="order confirm")
        self.do("payment add BRIG 100", "order confirm SO-0003")
