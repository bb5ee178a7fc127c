from acceptance.support import HubTest


class Test(HubTest):
    def test_bills_lines(self):
        self.given(bills=[{"name": "water", "cents": 4250, "due": "2026-03-05"}])
        self.assertEqual(self.hub("bills"), ["2026-03-05 water 42.50"])

    def test_bills_window(self):
        dates = {"late": "2026-02-01", "edge": "2026-03-18", "far": "2026-03-19"}
        self.given(bills=[{"name": name, "cents": 100, "due": due} for name, due in dates.items()])
        self.assertCountEqual([line.split()[1] for line in self.hub("bills")], ["late", "edge"])

    def test_bills_order(self):
        dates = {"b": "2026-03-09", "c": "2026-03-05", "a": "2026-03-07"}
        self.given(bills=[{"name": name, "cents": 100, "due": due} for name, due in dates.items()])
        self.assertEqual([line.split()[1] for line in self.hub("bills")], ["c", "a", "b"])

    def test_paid_removes(self):
        self.given(bills=[{"name": "gas", "cents": 1, "due": due} for due in ("2026-04-01", "2026-03-01")])
        self.hub("paid", "gas")
        self.assertEqual([bill["due"] for bill in self.stored()["bills"]], ["2026-04-01"])
