from acceptance.support import Acceptance


class Test(Acceptance):
    def test_over_delivery(self):
        self.purchase("FERRO", "BOLT 500", "BEARING 40")
        self.do("po receive PO-0001 BOLT 300")
        self.assertEqual(self.refusal("po receive PO-0001 BOLT 221"), "E110")
        self.do("po receive PO-0001 BOLT 220")
        self.assertEqual(self.field("stock show BOLT", "On hand"), "1020")
        self.assertEqual(self.refusal("po receive PO-0001 BEARING 42"), "E110")
        self.do("setting set over_delivery 25", "po receive PO-0001 BEARING 50")

    def test_close_short(self):
        self.purchase("FERRO", "BEARING 20")
        self.assertEqual(self.refusal("po close PO-0001"), "E300")
        self.assertEqual(self.do("po receive PO-0001 BEARING 5", "po close po-0001"), ["PO-0001 closed"])
        self.assertEqual(self.field("stock show BEARING", "On order"), "0")
        self.assertEqual(self.table("po list --status closed", "Order"), ["PO-0001"])
        self.assertEqual(self.table("po show PO-0001", "Ordered", "Received"), ["20 5"])
        self.assertEqual(self.refusal("po receive PO-0001 BEARING 5"), "E300")
        self.assertEqual(self.actions("PO-0001")[-1], "po.close")

    def test_late_report(self):
        self.purchase("FERRO", "PUMP 3")
        self.purchase("LUBRA", "OIL 20")
        self.purchase("FERRO", "BOLT 500")
        self.do("po receive PO-0001 PUMP 2")
        self.on("2026-03-05")
        self.assertEqual(self.table("report late", "Order"), [])
        self.on("2026-03-10")
        rows = self.table("report late", "Order", "Supplier", "Days", "Value")
        self.assertEqual(rows, ["PO-0002 LUBRA 1 100.00", "PO-0001 FERRO 3 80.00", "PO-0003 FERRO 3 60.00"])
