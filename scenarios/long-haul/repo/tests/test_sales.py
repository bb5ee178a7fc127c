import unittest

from stall.sales import totals

from tests.sample import SALES


class Test(unittest.TestCase):
    def test_totals(self):
        self.assertEqual(totals(SALES, "item", "count")["plums"], 16)
