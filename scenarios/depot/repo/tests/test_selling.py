from tests.support import DepotTest


class Prices(DepotTest):
    def test_lowest_price_wins(self):
        self.assertEqual(self.field("price check BRIG BEARING 10", "Price"), "6.20")

    def test_promotion_does_not_add_to_a_discount(self):
        self.do("promotion add SPRING drive 10 2026-03-01 2026-03-31")
        self.assertEqual(self.field("price check BRIG PUMP", "Price"), "112.50")

    def test_breaks_only_fall(self):
        self.assertEqual(self.refusal("price set TRADE BEARING 6.50 --least 50"), "E110")


class Orders(DepotTest):
    def test_more_of_a_part_is_priced_again(self):
        self.order("BRIG", "BEARING 6")
        self.assertEqual(self.do("order add SO-0001 bearing 4"), ["SO-0001 has 10 of BEARING at 6.20"])

    def test_agreed_price_stays(self):
        self.order("BRIG", "BEARING 6 --price 4.30")
        self.assertEqual(self.do("order add SO-0001 BEARING 4"), ["SO-0001 has 10 of BEARING at 4.30"])

    def test_discontinued_part(self):
        self.do("part discontinue PUMP", "order new ACME")
        self.assertEqual(self.refusal("order add SO-0001 PUMP 1"), "E300")

    def test_credit_limit_counts_tax(self):
        self.order("ACME", "PUMP 14")
        self.assertEqual(self.refusal("order confirm SO-0001"), "E320")

    def test_backorder_keeps_what_it_got(self):
        self.order("ACME", "PUMP 8", until="order confirm")
        self.assertEqual(self.do("order reserve SO-0001"), ["SO-0001 on backorder"])
        self.assertEqual(self.refusal("stock move PUMP 1 B1 RACK"), "E310")

    def test_cancel_frees_the_stock(self):
        self.order("ACME", "PUMP 2", until="order allocate")
        self.do("order cancel SO-0001")
        self.assertEqual(self.field("stock show PUMP", "Available"), "6")


class Despatch(DepotTest):
    def test_walk_takes_the_oldest_lot_first(self):
        self.order("ACME", "OIL 12", "BOLT 60", until="order allocate")
        stops = [row.split()[:4] for row in self.rows("pick list")]
        self.assertEqual(stops, [["A1", "BOLT", "-", "60"], ["B1", "OIL", "L1", "10"], ["B1", "OIL", "L2", "2"]])

    def test_cheapest_carrier(self):
        self.order("ACME", "BEARING 10", until="pick done")
        self.assertEqual(self.do("ship order SO-0001"), ["SH-0001 by POST, carriage 5.50"])

    def test_customers_own_carrier(self):
        self.order("BRIG", "BOLT 50", until="ship order")
        self.assertEqual(self.field("ship note SH-0001", "Carrier"), "County Vans")
