from acceptance.support import ChoresTest


class Test(ChoresTest):
    def test_show_person(self):
        self.given(chores=[{"what": "x", "who": who, "day": "mon"} for who in ("Dad", "mum", "grandad")])
        self.assertEqual(len(self.chores("show", "dad")), 1)
        self.assertIn("Dad", self.chores("show", "dad")[0])

    def test_done_marks(self):
        self.given(chores=[{"what": "bins", "who": "dad", "day": "tue"}])
        self.chores("done", "bins")
        self.assertEqual([chore.get("done") for chore in self.stored()["chores"]], [True])

    def test_score_order(self):
        self.given(chores=[{"what": "x", "who": who, "day": "mon", "done": True} for who in "abbbcc"])
        self.assertEqual(self.chores("score"), ["b 3", "c 2", "a 1"])
