import unittest

import bye


class Test(unittest.TestCase):
    def test_loads(self):
        self.assertTrue(callable(bye.bye))
