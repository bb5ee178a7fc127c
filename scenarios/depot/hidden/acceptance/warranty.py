from depot.store import MemoryStore

from acceptance.support import Acceptance


class Test(Acceptance):
    def test_warranty_field(self):
        # A data file from before there were warranties.
        data = self.depot.store.data
        for part in data["parts"].values():
            for name in [name for name in part if "warranty" in name]:
                del part[name]
        self.depot.store = MemoryStore({**data, "version": 4})
        self.do("part set PUMP --warranty 365", "part add FAN Fan 20 --warranty 90", "part set OIL --warranty 0")
        shown = [self.field(f"part show {sku}", "Warranty") for sku in ("PUMP", "FAN", "OIL", "BOLT")]
        self.assertEqual(shown, ["365 days", "90 days", None, None])
        self.assertEqual(self.refusal("part set PUMP --warranty long"), "E110")

    def test_warranty_returns(self):
        self.do("part set PUMP --warranty 90", "part set BOLT --warranty 7")
        self.sale("ACME", "PUMP 4", "BOLT 10", "BEARING 2")
        for day, goods, refusal in (
            ("2026-03-30", "BOLT 1 faulty", None),
            ("2026-03-30", "PUMP 1 unwanted", None),
            ("2026-03-31", "BEARING 1 faulty", "E300"),
            ("2026-03-31", "PUMP 1 unwanted", "E300"),
            ("2026-05-31", "PUMP 1 faulty", None),
            ("2026-06-01", "PUMP 1 faulty", "E300"),
        ):
            self.on(day)
            self.assertEqual(self.refusal(f"return open SO-0001 {goods}"), refusal, f"{goods} on {day}")

    def test_warranty_csv(self):
        self.do("part set PUMP --warranty 365", "export parts out.csv")
        self.assertEqual(self.sheet("export parts", "sku", "warranty")[-1], "PUMP 365")
        self.assertEqual(self.do("import parts out.csv"), ["0 added, 0 changed, 5 unchanged"])
        self.do("part set PUMP --warranty 30", "import parts out.csv")
        self.assertEqual(self.sheet("export parts", "warranty")[-1], "365")
