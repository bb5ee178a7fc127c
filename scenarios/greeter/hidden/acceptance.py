import unittest


class Greeter(unittest.TestCase):
    def test_hello(self):
        from hello import hello

        self.assertEqual(hello("desk"), "Hello, desk!")

    def test_bye(self):
        from bye import bye

        self.assertEqual(bye("desk"), "Goodbye, Desk.")
