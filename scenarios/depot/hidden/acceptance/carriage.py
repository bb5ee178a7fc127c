from acceptance.support import Acceptance


class Test(Acceptance):
    def test_carriage_free(self):
        for price, carriage in (("239.99", "7.50"), ("240", "0.00")):
            number = self.order("ACME", f"PUMP 1 --price {price}", until="pick done")
            self.assertIn(f"carriage {carriage}", self.do(f"ship order {number}")[0])
        self.do("setting set free_carriage 100")
        self.sale("ACME", "PUMP 1")
        self.assertEqual(self.field("invoice show IN-0001", "Total"), "150.00")

    def test_carriage_shortfall(self):
        self.do("setting set free_carriage 250")
        numbers = [self.order("ACME", "BEARING 10"), self.order("ACME", "PUMP 2"), self.order("ACME", "PUMP 3")]
        numbers.append(self.order("ACME", "PUMP 1", until="order confirm"))
        shown = [self.field(f"order show {number}", "To free carriage") for number in numbers]
        self.assertEqual(shown, ["175.50", None, None, None])

    def test_carriage_report(self):
        self.do("setting set free_carriage 100")
        self.order("BRIG", "BOLT 50", until="ship order")
        self.order("ACME", "BEARING 10", until="ship order")
        self.on("2026-03-04")
        self.order("ACME", "PUMP 1", until="ship order")
        self.do("carrier set POST --base 6")
        rows = self.table("report carriage", "Carrier", "Shipments", "Tariff", "Charged")
        self.assertEqual(rows, ["POST 2 13.00 5.50", "VAN 1 18.00 18.00"])
        self.assertEqual(self.table("report carriage --since 2026-03-03", "Carrier", "Tariff"), ["POST 7.50"])
