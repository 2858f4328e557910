"""`log` folds repeats and steady progressions, and shows each value that stands out."""

import re

from support.recordings import ReadingTest


class Folding(ReadingTest):
    def log(self, *options):
        return self.ichnaea("log", *options).stdout

    def scene(self, name, *flags):
        self.record_subject("outliers.c", "-w", "state", arguments=[name], flags=flags)
        return self.log()

    def test_an_outlier_shows_and_the_rest_is_folded(self):
        for flags in (["-O0"], ["-O2"], ["-O3", "-g0"]):
            odd, letter = ("(?i)1e61|611e", "40") if "-g0" in flags else ("7777", "@")
            for name, outlier in [("repeat", odd), ("loop", odd), ("climb", odd), ("leap", odd), ("toggle", odd),
                                  ("steps", odd), ("overlap", odd), ("letters", letter), ("copies", letter)]:
                with self.subTest(name, flags=flags):
                    for text in (self.scene(name, *flags), self.log("--changes"), self.log("--kind", "write")):
                        self.assertRegex("\n".join(re.findall(r"(?:state.*|\.\.\. .*)", text)), outlier)
                        self.assertLess(len(text.splitlines()), 80)

    def test_each_change_is_a_line(self):
        self.scene("loop")
        self.assertEqual(re.findall(r"limit (.*?) +set", self.log("--field", "limit", "--changes")),
                         ["0 -> 10", "10 -> 7777", "7777 -> 10"])
        self.assertRegex(self.log("--kind", "read"), "limit = 7777")

    def test_a_steady_count_says_its_stride(self):
        self.assertEqual(re.findall(r"limit (.*?) +set", self.scene("climb")),
                         ["0 -> 1233 (1233 times) (+1 each)", "1233 -> 7777", "7777 -> 1235",
                          "1235 -> 2000 (765 times) (+1 each)"])

    def test_what_is_no_progression(self):
        self.assertIn("255 -> 0", self.scene("wrap"))
        self.assertIn("LOADING -> FAILED", self.scene("phases"))
        text = self.scene("reals")
        self.assertIn("-> nan", text)
        self.assertLess(len(text.splitlines()), 25)

    def test_steps_through_an_array(self):
        self.assertRegex(self.scene("scan"), r"read .*\.\.\., .cells\[57\] = 7777, \.\.\., .*\(200 steps\)")
        self.assertEqual(re.findall(r"\[(\d+)\] 0 -> (\d+)", self.scene("irregular")),
                         [(str(i), str(1000 + i * i)) for i in range(200)])

    def test_copies(self):
        self.assertRegex(self.scene("copies"), r"pairs\[57\].weight 0 -> 7777")
        self.assertRegex(self.scene("scatter"), r"pairs\[57\].weight 0 -> 7777")

    def test_a_wide_store_shows_its_extremes_and_the_field_that_was_asked_for(self):
        self.assertIn("..., .wide.j 0 -> 7777, ...", self.scene("wide"))
        self.assertIn("state.wide.h 0 -> 6", self.log("--field", "wide.h", "--changes"))

    def test_the_viewer_keeps_an_outlier_in_its_sample(self):
        self.scene("marathon")
        page = self.ichnaea("export", "--format", "html", "-o", "-").stdout
        self.assertLess(page.count('"kind":"write"'), 50000)
        self.assertTrue("limit 123399 -> -7777" in page)
