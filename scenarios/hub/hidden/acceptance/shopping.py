from acceptance.support import HubTest


class Test(HubTest):
    def test_buy_adds(self):
        self.hub("buy", "milk")
        self.hub("buy", "eggs", "6")
        self.assertEqual(self.stored()["shopping"], [{"item": "milk", "count": 1}, {"item": "eggs", "count": 6}])

    def test_buy_merges(self):
        self.given(shopping=[{"item": "eggs", "count": 6}])
        self.hub("buy", "eggs", "4")
        self.assertEqual(self.stored()["shopping"], [{"item": "eggs", "count": 10}])

    def test_list_lines(self):
        self.given(shopping=[{"item": "eggs", "count": 6}, {"item": "milk", "count": 1}])
        self.assertEqual(self.hub("list"), ["6 x eggs", "1 x milk"])

    def test_list_empty(self):
        self.assertEqual(self.hub("list"), ["nothing to buy"])
