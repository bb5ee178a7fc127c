from acceptance.support import Acceptance


class Test(Acceptance):
    def test_quote_lines(self):
        self.assertEqual(self.do("quote new brig"), ["QT-0001 started"])
        self.do("quote add qt-0001 bearing 6", "quote add QT-0001 BEARING 4", "quote add QT-0001 BOLT 2p")
        self.assertEqual(self.table("quote show QT-0001", "SKU", "Qty", "Price"), ["BEARING 10 6.20", "BOLT 100 0.33"])
        shown = [self.field("quote show QT-0001", label) for label in ("Customer", "Status", "Net")]
        self.assertEqual(shown, ["BRIG", "open", "95.00"])
        self.assertEqual(self.field("stock show BEARING", "Available"), "40")
        self.assertEqual(self.actions("QT-0001"), ["quote.new", "quote.add", "quote.add", "quote.add"])

    def test_quote_validity(self):
        self.do("quote new BRIG")
        self.on("2026-03-30")
        self.do("quote new ACME")
        self.assertEqual(self.field("quote show QT-0001", "Valid until"), "2026-03-16")
        self.assertEqual(self.field("quote show QT-0002", "Valid until"), "2026-04-15")

    def test_quote_accept(self):
        self.do("quote new ACME", "quote add QT-0001 PUMP 1", "quote new ACME", "quote add QT-0002 PUMP 1")
        self.do("part set PUMP --price 140")
        self.on("2026-03-16")
        self.assertEqual(self.do("quote accept qt-0001"), ["SO-0001 started from QT-0001"])
        self.assertEqual(self.field("quote show QT-0001", "Status"), "accepted")
        self.assertEqual(self.refusal("quote accept QT-0001"), "E300")
        self.assertIn("quote.accept", self.actions("QT-0001"))
        self.assertEqual(self.do("order add SO-0001 PUMP 1"), ["SO-0001 has 2 of PUMP at 125.00"])
        self.on("2026-03-17")
        self.assertEqual(self.refusal("quote accept QT-0002"), "E300")

    def test_quote_trade(self):
        self.do("customer set ACME --discount 3", "quote new BRIG", "quote new ACME")
        self.do("setting set trade_quote_days 15", "quote new BRIG")
        shown = [self.field(f"quote show QT-000{n}", "Valid until") for n in (1, 2, 3)]
        self.assertEqual(shown, ["2026-03-30", "2026-03-16", "2026-03-23"])
