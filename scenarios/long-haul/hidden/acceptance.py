import importlib
import unittest

from stall.sales import read

SALES = read(
    [
        "2026-05-04,pears,4,600",
        "2026-05-04,beets,10,2000",
        "2026-05-09,kale,1,70",
        "2026-05-10,pears,14,2100",
        "2026-05-09,beets,2,500",
        "2026-06-03,yams,5,1000",
        "2026-05-04,pears,1,180",
    ]
)


def lines(report, sales=SALES):
    return importlib.import_module(f"stall.reports.{report}").lines(sales)


class Test(unittest.TestCase):
    def test_count_report(self):
        self.assertEqual(lines("count"), ["7"])

    def test_takings_report(self):
        self.assertEqual(lines("takings"), ["64.50 EUR"])

    def test_items_report(self):
        self.assertEqual(lines("items"), ["beets", "kale", "pears", "yams"])

    def test_opened_report(self):
        self.assertEqual(lines("opened"), ["04.05.2026"])

    def test_units_report(self):
        self.assertEqual(lines("units"), ["19 pears", "12 beets", "5 yams", "1 kale"])

    def test_opened_empty(self):
        self.assertEqual(lines("opened", []), ["no sales"])

    def test_favourite_report(self):
        self.assertEqual(lines("favourite"), ["PEARS"])

    def test_bulk_report(self):
        self.assertEqual(lines("bulk"), ["2"])

    def test_biggest_report(self):
        self.assertEqual(lines("biggest"), ["21.00 EUR"])

    def test_days_report(self):
        self.assertEqual(lines("days"), ["4"])

    def test_favourite_empty(self):
        self.assertEqual(lines("favourite", []), ["no sales"])

    def test_best_report(self):
        self.assertEqual(lines("best"), ["04.05.2026"])

    def test_weekend_report(self):
        self.assertEqual(lines("weekend"), ["3"])

    def test_slowest_report(self):
        self.assertEqual(lines("slowest"), ["KALE"])

    def test_singles_report(self):
        self.assertEqual(lines("singles"), ["2"])

    def test_biggest_empty(self):
        self.assertEqual(lines("biggest", []), ["no sales"])

    def test_average_report(self):
        self.assertEqual(lines("average"), ["9.21 EUR"])

    def test_podium_report(self):
        self.assertEqual(lines("podium"), ["19", "12", "5"])

    def test_latest_report(self):
        self.assertEqual(lines("latest"), ["03.06.2026"])

    def test_small_report(self):
        self.assertEqual(lines("small"), ["3"])

    def test_best_empty(self):
        self.assertEqual(lines("best", []), ["no sales"])

    def test_earner_report(self):
        self.assertEqual(lines("earner"), ["PEARS"])

    def test_season_report(self):
        self.assertEqual(lines("season"), ["31"])

    def test_average_empty(self):
        self.assertEqual(lines("average", []), ["no sales"])

    def test_tax_report(self):
        self.assertEqual(lines("tax"), ["6.45 EUR"])

    def test_regulars_report(self):
        self.assertEqual(lines("regulars"), ["2"])

    def test_worst_report(self):
        self.assertEqual(lines("worst"), ["09.05.2026"])

    def test_crates_report(self):
        self.assertEqual(lines("crates"), ["4"])

    def test_latest_empty(self):
        self.assertEqual(lines("latest", []), ["no sales"])

    def test_newest_report(self):
        self.assertEqual(lines("newest"), ["YAMS"])
