from acceptance.support import HubTest


class Test(HubTest):
    def test_status_lines(self):
        self.given(devices=[{"name": "boiler", "state": "on"}, {"name": "garage", "state": "open"}])
        self.assertCountEqual(self.hub("status"), ["boiler: on", "garage: open"])

    def test_status_order(self):
        self.given(devices=[{"name": name, "state": "on"} for name in ("porch", "TV", "attic")])
        self.assertEqual([line[0] for line in self.hub("status")], ["a", "p", "T"])

    def test_status_battery(self):
        self.given(devices=[{"name": f"s{level}", "state": "on", "battery": level} for level in (20, 21, 5)])
        low = [line[:3] for line in self.hub("status") if line.endswith(" (low battery)")]
        self.assertCountEqual([name[1] for name in low], ["2", "5"])
        self.assertIn("s20", low)

    def test_switch_sets(self):
        self.given(devices=[{"name": "porch", "state": "off"}, {"name": "tv", "state": "off"}])
        self.hub("switch", "porch", "ON")
        self.assertEqual([device["state"] for device in self.stored()["devices"]], ["on", "off"])

    def test_switch_unknown(self):
        self.assertEqual(self.hub("switch", "moat", "on"), ["no device called moat"])
        self.assertEqual(self.code, 1)
