from depot import tax

from tests.support import DepotTest


class Tax(DepotTest):
    def test_rounded_once_for_each_code(self):
        bands = tax.breakdown(self.depot, {"exempt": False}, [("STD", 3), ("STD", 3), ("ZERO", 50)], "2026-03-02")
        self.assertEqual([band["tax"] for band in bands], [1, 0])

    def test_rate_changes_on_its_day(self):
        self.do("tax set STD 21 2026-04-01")
        self.assertEqual([tax.rate_on(self.depot, "STD", day) for day in ("2026-03-31", "2026-04-01")], [2000, 2100])


class Accounts(DepotTest):
    invoiced = None

    def setUp(self):
        super().setUp()
        if Accounts.invoiced is None:
            self.sale("ACME", "BEARING 10")
            Accounts.invoiced = self.depot.store.snapshot()
        self.depot.store.restore(Accounts.invoiced)

    def test_invoice(self):
        self.assertEqual(
            self.do("invoice show IN-0001")[-5:-1], ["Total: 96.00", "", "Owing: 96.00", "Due: 2026-03-30"]
        )

    def test_overpayment_stays_on_account(self):
        self.assertEqual(self.do("payment add ACME 100"), ["PY-0001 booked, balance -4.00"])

    def test_reference_is_booked_once(self):
        self.do("payment add ACME 10 --reference B17")
        self.assertEqual(self.refusal("payment add ACME 10 --reference B17"), "E210")

    def test_bounce(self):
        self.do("payment add ACME 96 --method cheque", "payment bounce PY-0001")
        self.assertEqual(self.rows("customer list --stopped"), ["ACME Acme Garages Ltd 96.00 PY-0001 bounced"])

    def test_aged_debt(self):
        self.on("2026-04-30")
        self.assertEqual(self.rows("report debtors")[0], "ACME 0.00 0.00 96.00 0.00 96.00")

    def test_sales(self):
        self.assertEqual(self.rows("report sales --by group")[0], "drive 74.50 41.00 44.97%")

    def test_faulty_goods_are_credited(self):
        self.do("return open SO-0001 BEARING 2 faulty")
        self.assertEqual(self.do("return receive RT-0001"), ["RT-0001 received into QUAR"])
        self.assertEqual(self.do("return credit RT-0001"), ["CN-0001 for 17.88"])
        self.assertEqual(self.field("customer statement ACME", "Balance"), "78.12")

    def test_no_more_comes_back_than_went(self):
        self.do("return open SO-0001 BEARING 6 mispicked")
        self.assertEqual(self.refusal("return open SO-0001 BEARING 5 faulty"), "E110")

    def test_records_agree(self):
        self.assertEqual(self.do("verify"), ["the records agree"])
