"""No option or operand of a command is dropped in silence."""

from support import compile_subject, events, info
from support.recordings import ReadingTest


class Options(ReadingTest):
    def setUp(self):
        super().setUp()
        self.record_settings("-w", "ticks", overrun=True)

    def seqs(self, *filters):
        return {event["seq"] for event in events(self.trace, *filters)}

    def test_a_repeated_filter_selects_either_value(self):
        pid = info(self.trace)["processes"][0]["pid"]
        for option, first, second in [("--object", "settings", "ticks"), ("--field", "timeout", "mode"),
                                      ("--function", "load", "set_name"), ("--kind", "read", "watch"),
                                      ("--pid", pid, pid + 1), ("--tid", pid, pid + 1),
                                      ("--from", 3, 9), ("--to", 9, 3)]:
            with self.subTest(option):
                either = self.seqs(option, first) | self.seqs(option, second)
                self.assertNotEqual(either, self.seqs(option, second))
                self.assertEqual(self.seqs(option, first, option, second), either)
                self.assertEqual(self.seqs(option, second, option, first), either)
        self.assertEqual(len(self.answer("show", "settings", "--pid", pid, "--pid", pid + 1)["objects"]), 1)

    def test_other_commands_take_repeated_filters(self):
        both = ["--function", "load", "--function", "set_name"]
        self.assertEqual({row["function"] for row in self.answer("report", *both)["rows"]}, {"load", "set_name"})
        self.assertRegex(self.ichnaea("export", "-f", "folded", "-o", "-", *both).stdout, "(?s);load;.*;set_name;")
        self.record_settings("--count", overrun=True)
        self.assertEqual({row["function"] for row in self.answer("report", *both)["rows"]}, {"load", "set_name"})

    def test_each_value_is_checked_for_typos(self):
        self.assertIn("'absent'", self.ichnaea("log", "--object", "absent", "--object", "ticks", status=2).stderr)
        self.assertIn("timeot", self.ichnaea("log", "--field", "timeot", "--field", "mode", status=2).stderr)
        self.assertIn("'lod'", self.ichnaea("log", "--function", "lod", "--function", "main").stderr)

    def test_a_later_value_replaces_an_earlier_one_as_in_the_first_release(self):
        for words, option, earlier, later in [
            (["info"], "--input", "other", "ichnaea.trace"), (["report"], "--by", "site", "field"),
            (["show", "ticks"], "--at", "1", "9"), (["export", "-f", "json"], "--output", "a.json", "-"),
            (["export", "-o", "-"], "--format", "json", "folded"),
        ]:
            with self.subTest(option):
                result = self.ichnaea(*words, option, earlier, option, later)
                self.assertIn(f"warning: {option} takes one value, so '{later}' replaces '{earlier}'", result.stderr)
                self.assertEqual(result.stdout, self.ichnaea(*words, option, later).stdout)

    def test_the_first_releases_abbreviations_keep_their_meaning(self):
        self.assertIn("--max-size", self.record("--m", "huge", "true", status=125).stderr)
        self.assertRegex(self.record("--l", "-w", "settings", compile_subject("settings.c")).stderr, "write +settings")
        for command, word in ("record", "--h"), ("log", "--help-all"):
            self.assertEqual(self.ichnaea(command, word).stdout, self.ichnaea(command, "--help").stdout)

    def test_what_cannot_be_obeyed_is_an_error(self):
        for words, complaint in [
            (["log", "--changes=no"], "--changes takes no value"),
            (["log", "--field", ""], "empty"),
            (["doctor", "now"], "does not take 'now'"),
            (["--version", "log"], "does not take 'log'"),
            (["help", "log", "report"], "does not take 'report'"),
        ]:
            with self.subTest(words):
                self.assertIn(complaint, self.ichnaea(*words, status=2).stderr)
        self.assertEqual(self.answer("report", "--by", "field", "--by", "field")["by"], "field")

    def test_what_has_no_effect_gets_a_warning(self):
        for words, warning in [
            (["log", "--json", "--graph"], "--graph"), (["log", "--graph"], "--call"),
            (["log", "--json", "--from", 9, "--to", 3], "later than --to"),
            (["report", "--changes", "--kind", "read,write"], "no read event can pass --changes"),
            (["symbols", "--debug-dir", "absent", "sh"], "--debug-dir absent"),
        ]:
            with self.subTest(words):
                self.assertIn(warning, self.ichnaea(*words).stderr)
        for mode, words in [("--no-values", ["--changes"]), ("--writes", ["--kind", "read"]),
                            ("--count", ["--function", "main"])]:
            self.record_settings(mode)
            self.assertIn(f"recorded with {mode}", self.ichnaea("report", *words).stderr)
