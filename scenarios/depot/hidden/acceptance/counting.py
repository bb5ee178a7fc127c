from acceptance.support import Acceptance


class Test(Acceptance):
    def test_count_due(self):
        self.do("location add Z9 --walk 5 --kind bulk", "stock move BOLT 50 A1 Z9", "stock move BOLT 5 A1 QUAR")
        self.do("count start A2", "count enter CT-0001 BEARING 40", "count post CT-0001")
        self.on("2026-03-30")
        self.assertEqual(self.table("count due", "Location"), ["Z9", "A1", "B1"])
        self.on("2026-03-31")
        self.assertEqual(self.table("count due", "Location", "Counted")[2], "A2 2026-03-02")

    def test_count_approval(self):
        self.do("count start A2", "count enter CT-0001 BEARING 20", "count enter CT-0001 PUMP 1")
        self.assertEqual(self.refusal("count post CT-0001"), "E300")
        self.do("count post CT-0001 --approve")
        self.assertEqual(self.field("stock show BEARING", "On hand"), "20")
        self.do("setting set count_limit 12", "count start A1", "count enter CT-0002 BOLT 399")
        self.assertEqual(self.refusal("count post CT-0002"), "E300")
        self.do("count enter CT-0002 BOLT 400", "count post CT-0002")
