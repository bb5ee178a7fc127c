from tests.support import HubTest


class Test(HubTest):
    def test_note(self):
        self.hub("note", "bins", "out")
        self.assertEqual(self.hub("note"), ["* bins out"])
