from acceptance.support import ChoresTest


class Test(ChoresTest):
    def test_add_stores(self):
        self.chores("add", "bins", "dad", "Tuesday")
        self.assertEqual(self.stored()["chores"], [{"what": "bins", "who": "dad", "day": "tue"}])

    def test_add_default_day(self):
        self.chores("add", "bins", "dad")
        self.assertEqual(self.stored()["chores"][0]["day"], "wed")

    def test_show_format(self):
        self.given(chores=[{"what": "bins", "who": "dad", "day": "tue"}])
        self.assertEqual(self.chores("show"), ["Tue bins (dad)"])

    def test_show_order(self):
        self.given(chores=[{"what": "x", "who": "y", "day": day} for day in ("sun", "fri", "mon", "thu")])
        self.assertEqual([line[:3].lower() for line in self.chores("show")], ["mon", "thu", "fri", "sun"])
