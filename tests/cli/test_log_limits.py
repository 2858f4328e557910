"""log -n, --tail and --color."""

import re

from support.recordings import ReadingTest
from support.terminal import on_terminal


class Limits(ReadingTest):
    def lines(self, *options):
        """An event and its stack are one line."""
        return re.findall(r"(?m)^.+\n(?:^ +#\d.*\n)*", self.ichnaea("log", *options).stdout)

    def test_they_are_the_ends_of_the_whole_log(self):
        self.record_settings("-w", "table", "--call", "raise_limit", overrun=True)
        for options in ([], ["--raw"], ["--json"], ["--stacks"], ["--graph"], ["--object", "settings"],
                        ["--raw", "--from", 9, "--to", 40]):
            whole = self.lines(*options)
            self.assertGreater(len(whole), 8)
            for count in (0, 8, len(whole) - 2, len(whole) + 1):
                with self.subTest(options=options, count=count):
                    self.assertEqual(self.lines(*options, "-n", count), whole[:count])
                    self.assertEqual(self.lines(*options, "--tail", count), whole[max(len(whole) - count, 0):])
        self.assertGreater(self.lines("--stacks", "--kind", "write", "-n1")[0].count("\n"), 1)
        self.assertEqual(self.lines("--head=2"), self.lines()[:2])

    def test_a_tail_that_starts_far_from_the_end(self):
        self.record_subject("long_log.c", "-w", "scrambled", "-w", "steady", arguments=[500, 70000])
        self.assertEqual(self.lines("--tail", 20), self.lines()[-20:])
        self.assertEqual(self.lines("--tail", 5, "--json", "--object", "scrambled"),
                         self.lines("--json", "--object", "scrambled")[-5:])
        self.assertEqual([int(line.split()[0].strip("#")) for line in self.lines("--tail", 2, "--raw", "--to", 70000)],
                         [69999, 70000])

    def test_a_tail_is_indented_by_the_calls_before_it(self):
        self.record_subject("long_log.c", "-w", "scrambled", "--call", "main", "--call", "scramble",
                            arguments=[66000, 0])
        write, inner_return = self.lines("--graph", "--kind", "call,return,write", "--tail", 3)[:2]
        self.assertEqual([write, inner_return], self.lines("--graph", "--kind", "call,return,write")[-3:-1])
        self.assertEqual(write.index("write"), inner_return.index("}") + 2)

    def test_mistakes(self):
        self.record_settings()
        for words, complaint in [(["-n", "-3"], "-n takes a number of lines"), (["--tail", "+5"], "--tail takes"),
                                 (["-n", 1, "--tail", 1], "give only one")]:
            self.assertIn(complaint, self.ichnaea("log", *words, status=2).stderr)
        self.assertEqual(self.ichnaea("log", "-n", 0).stderr, "")
        self.assertIn("no event passes", self.ichnaea("log", "--tail", 3, "--kind", "mark").stderr)


class Colour(ReadingTest):
    def setUp(self):
        super().setUp()
        self.record_settings()

    def test_always_colours_a_pipe_but_not_json(self):
        for command in (["log"], ["info"], ["report"], ["show", "settings"], ["check"]):
            with self.subTest(command):
                coloured = self.ichnaea(*command, "--color=always", env={"NO_COLOR": "1"}).stdout
                self.assertIn("\x1b[", coloured)
                self.assertEqual(re.sub("\x1b\\[[0-9;]*m", "", coloured), self.ichnaea(*command).stdout)
                self.assertNotIn("\x1b", self.ichnaea(*command, "--color", "--json").stdout)

    def test_spellings(self):
        coloured, plain = self.ichnaea("log", "--color=always").stdout, self.ichnaea("log").stdout
        for words, expected in [(["--color"], coloured), (["--colour"], coloured), (["--color", "never"], plain),
                                (["--color", "ichnaea.trace"], coloured), (["--color", "--color=auto"], plain)]:
            self.assertEqual(self.ichnaea("log", *words).stdout, expected, words)
        self.assertIn("auto, always or never", self.ichnaea("log", "--color=red", status=2).stderr)

    def test_on_a_terminal_and_through_a_pager(self):
        for pager in ("", "cat"):
            for choice, refusal, is_coloured in [("auto", "", True), ("auto", "1", False), ("never", "", False)]:
                shown = on_terminal("log", f"--color={choice}", cwd=self.folder,
                                    env={"ICHNAEA_PAGER": pager, "NO_COLOR": refusal})
                self.assertEqual("\x1b[" in shown, is_coloured)

    def test_less_is_told_to_show_colours(self):
        for choice, expected in [("auto", "-R -i\n"), ("never", "-i\n")]:
            self.assertEqual(on_terminal("log", f"--color={choice}", cwd=self.folder,
                                         env={"ICHNAEA_PAGER": 'echo "$LESS"; cat >/dev/null', "LESS": "-i"}), expected)
