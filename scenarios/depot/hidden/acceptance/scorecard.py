from acceptance.support import Acceptance


class Test(Acceptance):
    def test_supplier_fill(self):
        self.do("setting set over_delivery 10")
        for supplier, line in (("FERRO", "BEARING 20"), ("FERRO", "PUMP 20"), ("LUBRA", "OIL 20")):
            self.purchase(supplier, line)
        self.do("po receive PO-0001 BEARING 22", "po receive PO-0002 PUMP 15", "po close PO-0002")
        self.do("po receive PO-0003 OIL 5 --lot L2")
        self.assertEqual(self.table("report suppliers", "Supplier", "Orders", "Fill"), ["FERRO 2 87.5%"])

    def test_supplier_punctual(self):
        for _ in range(3):
            self.purchase("FERRO", "PUMP 2")
        self.on("2026-03-05")
        self.do("po receive-all PO-0001", "po receive PO-0002 PUMP 1", "po receive PO-0003 PUMP 1")
        self.on("2026-03-06")
        self.do("po receive-all PO-0002", "po close PO-0003")
        self.assertEqual(self.table("report suppliers", "On time"), ["66.67%"])

    def test_export_receipts(self):
        self.purchase("FERRO", "BEARING 20 --cost 4.40")
        self.do("po receive PO-0001 BEARING 10 --damaged 2")
        self.on("2026-03-05")
        self.do("po receive PO-0001 BEARING 5")
        columns = ("number", "date", "purchase", "supplier", "sku", "quantity", "damaged", "value")
        rows = self.sheet("export receipts --until 2026-03-04", *columns)
        self.assertEqual(rows, ["GR-0001 2026-03-02 PO-0001 FERRO BEARING 10 2 44.00"])
