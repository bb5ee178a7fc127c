from acceptance.support import Acceptance


class Test(Acceptance):
    def test_return_window(self):
        self.order("ACME", "BEARING 10", until="ship order")
        self.on("2026-03-04")
        self.do("invoice new SO-0001")
        self.on("2026-03-30")
        self.do("return open SO-0001 BEARING 1 unwanted")
        self.on("2026-03-31")
        for reason in ("unwanted", "faulty"):
            self.assertEqual(self.refusal(f"return open SO-0001 BEARING 1 {reason}"), "E300")

    def test_return_fee(self):
        self.sale("ACME", "BEARING 10")
        for n, reason in enumerate(("unwanted", "mispicked", "faulty"), 1):
            self.do(f"return open SO-0001 BEARING 3 {reason}", f"return receive RT-000{n}", f"return credit RT-000{n}")
        totals = [self.field(f"credit show CN-000{n}", "Total") for n in (1, 2, 3)]
        self.assertEqual(totals, ["23.60", "26.82", "26.82"])

    def test_return_note(self):
        self.do("setting set restocking_fee 10")
        self.sale("ACME", "BEARING 10")
        for n, reason in enumerate(("unwanted", "faulty"), 1):
            self.do(f"return open SO-0001 BEARING 2 {reason}", f"return receive RT-000{n}", f"return credit RT-000{n}")
        self.do("setting set restocking_fee 30")
        self.assertEqual([self.field(f"credit show CN-000{n}", "Restocking fee") for n in (1, 2)], ["1.49", None])
