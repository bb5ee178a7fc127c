from acceptance.support import Acceptance


class Test(Acceptance):
    def test_expiring_report(self):
        self.do("stock adjust OIL B1 5 found --lot L3 --expires 2026-05-15", "stock adjust OIL B1 5 found --lot L4")
        self.do("stock adjust OIL B1 5 found --lot L5 --expires 2026-05-20", "stock adjust OIL B1 -5 lost --lot L5")
        self.do("lot hold L1 recall")
        self.on("2026-05-31")
        rows = self.table("report expiring", "Lot", "SKU", "Expires", "Qty", "Held")
        self.assertEqual(rows, ["L3 OIL 2026-05-15 5 no", "L1 OIL 2026-06-30 10 yes"])
        self.assertEqual(self.table("report expiring --days 29", "Lot"), ["L3"])

    def test_scrap_lot(self):
        self.assertEqual(self.refusal("lot scrap L2"), "E300")
        self.do("stock move OIL 5 B1 RACK --lot L2", "lot hold L2 recall")
        self.assertEqual(self.do("lot scrap l2"), ["20 of L2 scrapped"])
        self.order("ACME", "OIL 2", until="order allocate")
        self.on("2026-07-01")
        self.assertEqual(self.refusal("lot scrap L1"), "E310")
        self.assertEqual(self.do("order cancel SO-0001", "lot scrap L1"), ["10 of L1 scrapped"])
        self.assertEqual(self.table("report shrinkage", "Cause", "Units", "Value"), ["scrapped -30 -150.00"])
        self.assertIn("lot.scrap", self.actions("L1"))

    def test_shelf_life(self):
        self.purchase("LUBRA", "OIL 20")
        self.assertEqual(self.refusal("po receive PO-0001 OIL 5 --lot L7 --expires 2026-04-30"), "E110")
        self.do("po receive PO-0001 OIL 5 --lot L8 --expires 2026-05-01", "po receive PO-0001 OIL 5 --lot L9")
        self.do("stock adjust OIL B1 1 found --lot L6 --expires 2026-03-10")
        self.on("2026-06-01")
        self.assertEqual(self.refusal("po receive PO-0001 OIL 5 --lot L1"), "E110")
