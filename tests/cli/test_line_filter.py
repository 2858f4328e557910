"""--line, and filters that name what the trace does not have."""

from support import ROOT, compile_subject, events
from support.recordings import ReadingTest

SOURCE = ROOT / "tests/cli/subjects/settings.c"


def line_of(text):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


TIMEOUT, RATIO, CALL = line_of("settings.timeout = 30"), line_of("settings.ratio ="), line_of("    load();")


class Lines(ReadingTest):
    def setUp(self):
        super().setUp()
        self.record_settings()

    def fields(self, *filters):
        return [event["field"] for event in events(self.trace, "--kind", "write", *filters)]

    def test_one_line_however_it_is_typed(self):
        for text in (f"settings.c:{TIMEOUT}", f"subjects/settings.c:{TIMEOUT}", f"{SOURCE}:{TIMEOUT}",
                     f"./settings.c:{TIMEOUT}", f" settings.c: {TIMEOUT} ", f"settings.c:{TIMEOUT}:22:",
                     f"*.c:{TIMEOUT}"):
            with self.subTest(text):
                self.assertEqual(self.fields("--line", text), ["timeout"])
        self.assertEqual(self.fields("--function", f"settings.c:{TIMEOUT}"), ["timeout"])

    def test_ranges_files_and_callers(self):
        self.assertEqual(self.fields("--line", f"settings.c:{TIMEOUT}-{RATIO}"), ["timeout", "mode", "ratio"])
        self.assertEqual(self.fields("--line", "settings.c"), self.fields())
        self.assertEqual(self.fields("--line", f"settings.c:{CALL}"), self.fields("--function", "load"))

    def test_with_other_filters(self):
        timeout, ratio = f"settings.c:{TIMEOUT}", f"settings.c:{RATIO}"
        self.assertEqual(self.fields("--line", ratio, "--line", timeout), ["timeout", "ratio"])
        self.assertEqual(self.fields("--line", ratio, "--function", "main"), ["ratio"])
        self.assertEqual(self.fields("--line", ratio, "--function", "set_name"), [])
        self.assertEqual(self.fields("--function", ratio, "--function", "set_name"),
                         ["ratio", *self.fields("--function", "set_name")])

    def test_other_commands_and_counts(self):
        line = ["--line", f"settings.c:{RATIO}"]
        self.assertRegex(self.ichnaea("export", "-f", "folded", "-o", "-", *line).stdout, r"^.*main;load;.* 1\n$")
        for mode in ([], ["--count"]):
            self.record_settings(*mode)
            rows = self.answer("report", *line)["rows"]
            self.assertEqual([(row["line"], row["writes"]) for row in rows], [(RATIO, 1)])

    def test_typos(self):
        for option, text, advice in [
            ("--line", f"setings.c:{TIMEOUT}", "the file 'setings.c'; did you mean 'settings.c'?"),
            ("--function", f"setings.c:{TIMEOUT}", "did you mean 'settings.c'?"),
            ("--line", f"jects/settings.c:{TIMEOUT}", f"did you mean '{SOURCE}'?"),
            ("--line", "zzz.c:1", "the program's files in it are settings.c"),
            ("--line", f"settings.c:{RATIO + 2}", f"did you mean 'settings.c:{RATIO + 1}' or 'settings.c:"),
            ("--line", "settings.c:1", f"has settings.c:1; did you mean 'settings.c:{TIMEOUT}'?"),
            *(("--line", text, "such as parse.c:88") for text in ("a.c:0", "a.c:9-3", "a.c:x", ":4", "a.c:", "88")),
            ("--field", "timeot", "timeout"),
            ("--field", "limits[*].mxa", "no field 'mxa'"),
            ("--field", "tmie*", "timeout"),
            ("--field", "settings#2+8/4", "has no object 'settings#2'"),
        ]:
            with self.subTest(text):
                result = self.ichnaea("log", option, text, status=2)
                self.assertEqual(result.stdout, "")
                self.assertIn(advice, result.stderr)

    def test_a_mistyped_field_fails_in_every_command_and_an_untouched_one_in_none(self):
        for command in (["log"], ["report"], ["races"], ["export", "-o", "out.json"]):
            self.ichnaea(*command, "--field", "timeot", status=2)
            self.assertFalse((self.folder / "out.json").exists())
            self.ichnaea(*command, "--field", "limits[0].max")
        self.assertEqual(events(self.trace, "--field", "limits[0].max"), [])

    def test_a_glob_may_match_only_untouched_fields(self):
        self.record("-w", "settings", "-w", "table", compile_subject("settings.c"))
        for glob in ("limits[0].m?x", "table[*].hits", "*hits", "table[4999].h*"):
            self.assertEqual(events(self.trace, "--field", glob), [], glob)

    def test_the_object_that_a_field_names_explains_the_typo(self):
        self.record("-w", "settings", "-w", "table", compile_subject("settings.c"))
        for field, advice in [("table[0].kye", "it has key, hits"), ("table[5000]", "beyond the end"),
                              ("settings.timeot", "no field 'timeot'")]:
            self.assertIn(advice, self.ichnaea("log", "--field", field, status=2).stderr)
