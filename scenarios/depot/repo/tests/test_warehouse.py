from tests.support import DepotTest


class Catalogue(DepotTest):
    def test_add(self):
        self.assertEqual(self.do('part add nut "Hex nut" 0.12'), ["NUT added"])
        self.assertEqual(self.actions("NUT"), ["part.add"])

    def test_duplicate(self):
        self.assertEqual(self.refusal("part add bolt Bolt 1"), "E210")

    def test_set_names_what_changed(self):
        self.assertEqual(self.do("part set bolt --price 0.40 --pack 50"), ["BOLT changed: price"])

    def test_unit_is_fixed_while_in_stock(self):
        self.assertEqual(self.refusal("part set BOLT --unit pair"), "E300")

    def test_search(self):
        self.assertEqual(self.rows('part search "hex m8"'), ["BOLT Hex bolt M8 fixings 0.35 500"])

    def test_list_of_a_group(self):
        self.assertEqual(self.column("part list --group drive", "SKU"), ["BEARING", "PUMP"])

    def test_reprice_rounds(self):
        self.assertEqual(self.do("part reprice fixings 10"), ["BOLT now 0.39"])


class Stock(DepotTest):
    def test_only_bins_are_available(self):
        self.do("stock move BOLT 2p A1 RACK")
        self.assertEqual(self.do("stock level BOLT")[:3], ["On hand: 500", "Reserved: 0", "Available: 400"])

    def test_never_below_zero(self):
        self.assertEqual(self.refusal("stock adjust PUMP B1 -7 lost"), "E310")

    def test_reason_must_fit(self):
        self.assertEqual(self.refusal("stock adjust PUMP B1 1 lost"), "E110")

    def test_refills(self):
        self.do("stock move BOLT 350 A1 RACK")
        self.assertEqual(self.rows("stock refills"), ["BOLT - 50 RACK A1"])

    def test_location_in_use_stays(self):
        self.assertEqual(self.refusal("location remove A1"), "E300")

    def test_lot_is_good_on_its_last_day(self):
        self.on("2026-06-30")
        self.assertEqual(self.field("lot show l1", "Sellable"), "yes")
        self.on("2026-07-01")
        self.assertEqual(self.field("stock show OIL", "Available"), "20")

    def test_lot_must_be_named(self):
        self.assertEqual(self.refusal("stock move OIL 1 B1 A1"), "E110")


class Counts(DepotTest):
    def test_posts_the_difference(self):
        self.do("count start A2", "count enter CT-0001 BEARING 38", "stock move BEARING 10 A2 RACK")
        self.assertEqual(self.do("count post CT-0001"), ["CT-0001 posted, difference -8.20"])
        self.assertEqual(self.rows("report shrinkage"), ["counted -2 -8.20"])

    def test_needs_every_figure(self):
        self.do("count start B1")
        self.assertEqual(self.refusal("count post CT-0001"), "E300")

    def test_one_at_a_time(self):
        self.do("count start A1")
        self.assertEqual(self.refusal("count start a1"), "E300")
