from acceptance.support import Acceptance


class Test(Acceptance):
    def test_amend_quantity(self):
        self.order("BRIG", "BEARING 10", "BOLT 10 --price 0.30")
        self.assertEqual(self.do("order quantity so-0001 bearing 4"), ["SO-0001 has 4 of BEARING at 6.90"])
        self.assertEqual(self.do("order quantity SO-0001 BOLT 2p"), ["SO-0001 has 100 of BOLT at 0.30"])
        self.assertEqual(self.actions("SO-0001")[-1], "order.quantity")
        self.assertEqual(self.refusal("order quantity SO-0001 PUMP 1"), "E200")
        self.do("order confirm SO-0001")
        self.assertEqual(self.refusal("order quantity SO-0001 BOLT 5"), "E300")
        self.do("quote new ACME", "quote add QT-0001 PUMP 1", "quote accept QT-0001", "part set PUMP --price 140")
        self.assertEqual(self.do("order quantity SO-0002 PUMP 2"), ["SO-0002 has 2 of PUMP at 125.00"])

    def test_split_order(self):
        self.do("order new ACME --reference K7", "order add SO-0001 PUMP 8", "order add SO-0001 MANUAL 1")
        self.do("order add SO-0001 BOLT 50", "order confirm SO-0001")
        self.assertEqual(self.refusal("order split SO-0001"), "E300")
        self.do("order allocate SO-0001", "part set PUMP --price 140")
        self.on("2026-03-05")
        self.assertEqual(self.do("order split SO-0001"), ["SO-0002 takes the rest of SO-0001"])
        self.assertEqual(self.table("order show SO-0001", "SKU", "Qty", "Reserved"), ["PUMP 6 6", "BOLT 50 50"])
        self.assertEqual(self.table("order show SO-0002", "SKU", "Qty", "Price"), ["PUMP 2 125.00", "MANUAL 1 15.00"])
        shown = [self.field("order show SO-0002", label) for label in ("Status", "Reference", "Promised")]
        self.assertEqual(shown, ["confirmed", "K7", "2026-03-03"])
        self.assertEqual(self.refusal("order split SO-0001"), "E300")
        self.assertIn("order.split", self.actions("SO-0001"))
        self.assertEqual(self.do("pick done SO-0001", "verify"), ["the records agree"])

    def test_split_carriage(self):
        self.order("ACME", "BOLT 50", "MANUAL 1", until="order allocate")
        self.do("order split SO-0001", "stock adjust MANUAL A1 1 found", "order allocate SO-0002")
        self.assertIn("carriage 5.00", self.do("pick done SO-0001", "ship order SO-0001")[0])
        self.assertIn("carriage 0.00", self.do("pick done SO-0002", "ship order SO-0002")[0])
