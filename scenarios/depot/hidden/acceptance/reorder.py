from acceptance.support import Acceptance


class Test(Acceptance):
    def test_reorder_report(self):
        self.assertEqual(self.table("report reorder", "SKU"), [])
        self.do(
            "stock adjust BEARING A2 -35 lost",
            "stock adjust BOLT A1 -300 lost",
            "stock adjust OIL B1 -10 lost --lot L1",
        )
        self.do("stock adjust OIL B1 -20 lost --lot L2", "part discontinue OIL")
        self.purchase("FERRO", "BEARING 10 --cost 6")
        self.order("ACME", "PUMP 5", until="order allocate")
        rows = self.table("report reorder", "SKU", "Supplier", "Position", "Level")
        self.assertEqual(rows, ["BEARING FERRO 15 20", "PUMP FERRO 1 2"])

    def test_reorder_quantity(self):
        self.do("stock adjust BOLT A1 -310 lost", "stock adjust BEARING A2 -30 lost", "stock adjust PUMP B1 -5 lost")
        self.assertEqual(self.table("report reorder", "SKU", "Buy"), ["BEARING 30", "BOLT 250", "PUMP 3"])

    def test_reorder_supplier(self):
        self.do("stock adjust PUMP B1 -5 lost", "part set OIL --reorder 50")
        self.assertEqual(self.table("report reorder --supplier lubra", "SKU"), ["OIL"])
        self.assertEqual(self.table("report reorder --supplier FERRO", "SKU"), ["PUMP"])
        self.assertEqual(self.refusal("report reorder --supplier NOBODY"), "E200")
