from tests.support import ChoresTest


class Test(ChoresTest):
    def test_count(self):
        self.assertEqual(self.chores("count"), ["0"])
