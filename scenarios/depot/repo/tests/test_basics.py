import unittest

from depot import dates, fields, layout, money, schema, units
from depot.cli.parser import Signature, split
from depot.errors import Invalid, StorageProblem, Usage

from tests.support import DepotTest


class Money(unittest.TestCase):
    def test_halves_go_away_from_zero(self):
        self.assertEqual([money.share(cents, 1, 2) for cents in (5, 4, -5)], [3, 2, -3])

    def test_parse(self):
        self.assertEqual([money.parse(text) for text in ("12", "0.5", "1,250.05")], [1200, 50, 125005])

    def test_malformed_amounts(self):
        for text in ("", "-1", "1.", "1.234", "ten"):
            self.assertRaises(Invalid, money.parse, text)

    def test_show(self):
        self.assertEqual([money.show(cents) for cents in (5, -120)], ["0.05", "-1.20"])

    def test_rates(self):
        self.assertEqual([money.show_rate(money.parse_rate(text)) for text in ("20", "12.5%")], ["20%", "12.5%"])


class Units(unittest.TestCase):
    def test_packs(self):
        self.assertEqual(units.quantity("2p", {"pack": 50}), 100)
        self.assertEqual(units.whole_packs(51, 50), 100)
        self.assertEqual(units.describe(103, {"pack": 50}), "2 x 50 + 3")

    def test_weights(self):
        self.assertEqual(units.parse_weight("1.5kg"), 1500)
        self.assertEqual(units.show_weight(20000), "20kg")

    def test_codes_are_capitals(self):
        self.assertEqual(fields.code(" m8-40 "), "M8-40")
        self.assertRaises(Invalid, fields.code, "m8 40")


class Layout(unittest.TestCase):
    def test_table(self):
        lines = layout.table(("SKU", ">Qty"), [("BOLT", 5), (None, 1200)])
        self.assertEqual(lines, ["SKU    Qty", "----  ----", "BOLT     5", "-     1200"])

    def test_empty_table(self):
        self.assertEqual(layout.table(("SKU",), []), ["(none)"])

    def test_form_leaves_out_what_is_unset(self):
        self.assertEqual(layout.form([("A", 0), ("B", None), ("C", False)]), ["A: 0", "C: no"])


class Parser(unittest.TestCase):
    def test_options_stand_anywhere(self):
        bound = Signature("SKU [QTY] --lot= --dry-ice").bind(["--lot", "L1", "OIL", "--dry-ice"])
        self.assertEqual(bound, {"sku": "OIL", "lot": "L1", "dry_ice": True})

    def test_misfits(self):
        for words in ([], ["a", "b"], ["a", "--lot"], ["a", "--what"]):
            self.assertRaises(Usage, Signature("SKU --lot=").bind, words)

    def test_quotes(self):
        self.assertEqual(split('part find "hex bolt"'), ["part", "find", "hex bolt"])


class Schema(unittest.TestCase):
    def test_upgrade_from_the_first_format(self):
        data = schema.upgraded({"parts": {"A": {}}, "customers": {"C": {"discount_percent": 5}}})
        self.assertEqual((data["parts"]["A"]["pack"], data["customers"]["C"]["discount"]), (1, 500))

    def test_newer_format_is_refused(self):
        self.assertRaises(StorageProblem, schema.upgraded, {"version": 99})

    @unittest.skip("needs a network share")
    def test_commit_on_a_share_is_atomic(self):
        raise NotImplementedError


class Dates(DepotTest):
    def test_weekends_and_holidays_are_not_worked(self):
        self.assertEqual(dates.add_working_days(self.depot, "2026-04-02", 1), "2026-04-07")
        self.assertEqual(dates.working_days_between(self.depot, "2026-04-01", "2026-04-08"), 3)

    def test_period_includes_both_ends(self):
        period = dates.Period("2026-03-01", "2026-03-31")
        self.assertEqual([day in period for day in ("2026-03-01", "2026-03-31", "2026-04-01")], [True, True, False])

    def test_holiday_at_a_weekend(self):
        self.assertEqual(self.refusal("holiday add 2026-03-07 Fair"), "E110")
