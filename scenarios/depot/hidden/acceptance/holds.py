from acceptance.support import Acceptance


class Test(Acceptance):
    def test_lot_hold(self):
        self.order("ACME", "OIL 4", until="order allocate")
        self.assertEqual(self.do('lot hold l1 "water in it"'), ["L1 on hold"])
        self.assertEqual([self.field("stock show OIL", label) for label in ("On hand", "Available")], ["30", "20"])
        self.assertEqual(self.field("lot show L1", "Hold"), "water in it")
        self.assertIsNotNone(self.refusal("pick done SO-0001"))
        self.assertEqual(self.refusal("lot hold L1 again"), "E300")
        self.assertEqual(self.actions("L1"), ["lot.hold"])

    def test_lot_release(self):
        self.assertEqual(self.refusal("lot release L1"), "E300")
        self.assertEqual(self.do("lot hold L1 recall", "lot release l1"), ["L1 released"])
        self.assertEqual(self.field("stock show OIL", "Available"), "30")
        self.assertIn("lot.release", self.actions("L1"))

    def test_lot_trace(self):
        self.order("ACME", "OIL 4", "BOLT 10", until="ship order")
        self.on("2026-03-04")
        self.order("BRIG", "OIL 9", until="ship order")
        self.order("ACME", "OIL 1", until="pick done")
        rows = self.table("lot trace l1", "Shipment", "Date", "Customer", "Qty")
        self.assertEqual(rows, ["SH-0001 2026-03-02 ACME 4", "SH-0002 2026-03-04 BRIG 6"])
        self.assertEqual(self.table("lot trace L2", "Shipment", "Qty"), ["SH-0002 3"])
        self.assertEqual(self.refusal("lot trace L9"), "E200")
