from tests.support import DepotTest


class Purchases(DepotTest):
    def test_lead_time_is_in_working_days(self):
        self.do("po new LUBRA", "po add PO-0001 OIL 2p")
        self.assertEqual(self.do("po send PO-0001"), ["PO-0001 sent, expected 2026-03-09"])

    def test_whole_packs_only(self):
        self.do("po new FERRO")
        self.assertEqual(self.refusal("po add PO-0001 BOLT 60"), "E110")

    def test_offer_sets_the_cost(self):
        self.do("supplier offer FERRO PUMP 78", "po new FERRO")
        self.assertEqual(self.do("po add PO-0001 PUMP 2"), ["PO-0001 has 2 of PUMP at 78.00"])

    def test_savings(self):
        self.do("supplier offer LUBRA BEARING 3.95")
        self.assertEqual(self.rows("report savings"), ["BEARING FERRO 4.10 LUBRA 3.95"])


class Receiving(DepotTest):
    def setUp(self):
        super().setUp()
        self.purchase("FERRO", "BEARING 20 --cost 4.40")

    def test_partial_delivery(self):
        self.do("po receive PO-0001 BEARING 5")
        self.assertEqual(self.rows("report incoming"), ["2026-03-05 PO-0001 FERRO BEARING 15"])
        self.assertEqual(self.refusal("po cancel PO-0001"), "E300")

    def test_average_cost(self):
        self.do("po receive-all PO-0001")
        self.assertEqual(self.depot.find("parts", "BEARING")["cost"], 420)

    def test_far_too_many(self):
        self.assertEqual(self.refusal("po receive PO-0001 BEARING 40"), "E110")

    def test_damaged_goods_are_not_put_away(self):
        self.do("po receive PO-0001 BEARING 20 --damaged 3")
        self.assertEqual(self.rows("stock putaway"), ["BEARING - 17 A2"])
