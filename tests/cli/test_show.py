from support.recordings import ReadingTest
from support import accesses


def state(shown):
    return {row["field"]: (row.get("value"), row.get("writer", {}).get("site", {}).get("function"))
            for row in shown["fields"]}


class Show(ReadingTest):
    def test_values_and_last_writers(self):
        self.record_settings(overrun=True)
        shown, = self.answer("show", "settings")["objects"]
        self.assertEqual(state(shown), {
            "name": ("12345678", "set_name"), "timeout": (0x41414141, "set_name"), "mode": ("RUNNING", "load"),
            "dirty": (1, "raise_limit"), "level": (5, "load"), "ratio": (-2.5, "load"),
            "limits[0].max": (0, None), "limits[1].max": (10, "raise_limit")})
        self.assertRegex(self.ichnaea("show", "settings").stdout, r"timeout +1094795585 +set_name settings.c:\d+")
        first = accesses(self.trace)[0]["seq"]
        for seq, expected in ((first - 1, (5, None)), (first, (30, "load"))):
            shown, = self.answer("show", "settings.timeout", "--at", seq)["objects"]
            self.assertEqual(state(shown), {"timeout": expected})

    def test_bad_input(self):
        self.record_settings()
        self.assertIn("it has settings", self.ichnaea("show", "setings", status=2).stderr)
        self.assertIn("name, timeout", self.ichnaea("show", "settings.nope", status=2).stderr)
        for seq in ("0", "100000", "-1", "x"):
            self.assertIn("--at", self.ichnaea("show", "settings", "--at", seq, status=2).stderr)

    def test_several_objects_and_forked_copies(self):
        self.record_subject("copies.c", "-w", "pair")
        nodes = self.answer("show", "node")["objects"]
        self.assertEqual({node["fields"][0]["value"] for node in nodes}, {70, 71})
        parent, child = self.answer("show", "pair")["objects"]
        self.assertEqual([[row["value"] for row in copy["fields"]] for copy in (parent, child)], [[3, 0], [1, 2]])
        self.assertEqual(self.answer("show", "pair", "--pid", child["pid"])["objects"], [child])
        self.assertEqual(self.answer("show", f"node#{nodes[1]['id']}")["objects"], nodes[1:])

    def test_without_debug_info_the_stores_split_the_bytes(self):
        self.record_subject("settings.c", "-w", "settings", flags=["-g0"])
        rows = {row["offset"]: row for row in self.answer("show", "settings")["objects"][0]["fields"]}
        self.assertEqual((rows[8]["bytes"], rows[8]["writer"]["site"]["function"]), ("1e000000", "load"))

    def test_huge_arrays_stay_short(self):
        self.record_subject("settings.c", "-w", "table", "-w", "ticks")
        _, *rows = self.ichnaea("show", "ticks").stdout.splitlines()
        self.assertEqual([row.split()[:4] for row in rows], [
            ["[0]", "to", "[999]", "0"], ["[1000]", "to", "[1299]", "7"], ["[1300]", "to", "[99999]", "0"]])
        text = self.ichnaea("show", "table").stdout
        self.assertRegex(text, r"\[1000\].key +1000 +fill")
        self.assertIn("9,600 more fields", text)
        self.assertEqual(len(self.ichnaea("show", "table", "--all").stdout.splitlines()), 10001)
