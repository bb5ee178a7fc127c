from acceptance.support import Acceptance


class Test(Acceptance):
    def test_suggest_drafts(self):
        self.do("supplier offer FERRO PUMP 78", "part set MANUAL --reorder 5", "part set OIL --reorder 40")
        self.do("stock adjust BEARING A2 -30 lost", "part set BEARING --supplier LUBRA")
        self.order("ACME", "PUMP 5", until="order allocate")
        self.assertEqual(self.do("po suggest"), ["PO-0001 drafted for FERRO", "PO-0002 drafted for LUBRA"])
        self.assertEqual(self.table("po show PO-0001", "SKU", "Ordered", "Cost"), ["PUMP 3 78.00"])
        self.assertEqual(self.table("po show PO-0002", "SKU", "Ordered"), ["BEARING 30", "OIL 50"])
        self.assertEqual(self.table("po list", "Status"), ["draft", "draft"])
        self.assertLessEqual({"po.new", "po.add"}, set(self.actions("PO-0001")))

    def test_suggest_once(self):
        self.assertEqual(self.do("po suggest"), ["(none)"])
        self.do("stock adjust PUMP B1 -5 lost", "stock adjust BEARING A2 -30 lost")
        self.do("po new FERRO", "po add PO-0001 PUMP 1")
        self.assertEqual(self.do("po suggest"), ["PO-0002 drafted for FERRO"])
        self.assertEqual(self.table("po show PO-0002", "SKU"), ["BEARING"])
        self.assertEqual(self.do("po suggest"), ["(none)"])
        self.assertEqual(self.do("po cancel PO-0001", "po suggest"), ["PO-0003 drafted for FERRO"])

    def test_send_minimum(self):
        self.do("po new FERRO", "po add PO-0001 PUMP 1 --cost 49.99")
        self.assertEqual(self.refusal("po send PO-0001"), "E300")
        self.do("po send PO-0001 --force")
        self.purchase("FERRO", "PUMP 1 --cost 50")
        self.assertEqual(self.table("po list", "Status"), ["sent", "sent"])
