"""Every --help has one layout, and a mistyped command or option gets advice."""

import re
import shlex

from support import TestCase
from support.help_text import commands, options


class Help(TestCase):
    def test_one_layout_within_80_columns(self):
        for command in [[], *([name] for name in commands())]:
            with self.subTest(command):
                text = self.ichnaea(*command, "--help").stdout
                self.assertEqual(self.ichnaea("help", *command).stdout, text)
                self.assertEqual(self.ichnaea(*command, "-h").stdout, text)
                self.assertEqual([line for line in text.splitlines() if len(line) > 80 or line.endswith(" ")], [])
                self.assertRegex(text, r"(?s)^Usage: ichnaea \w+ \[OPTION\]\.\.\..*?\n\n[A-Z].*"
                                       r"\n  -h, --help {16}Print this help\.\n.*\nExamples:\n" +
                                 (r".*\nExit status:\n" if command else ""))

    def test_each_option_and_command_is_described_in_sentences(self):
        for command in commands():
            text = re.sub(r"\n {28}", "  ", self.ichnaea(command, "--help").stdout)
            rows = re.findall(r"(?m)^  (?:-\w, |    )--.*", text)
            self.assertEqual(len(rows), len(options(command)))
            self.assertEqual([row for row in rows if not re.search(r"\S  +[A-Z][a-z].*\.$", row)], [])
            self.assertRegex(self.ichnaea("help").stdout, rf"(?m)^  {command} +[A-Z].*\.$")

    def test_the_examples_use_options_that_exist(self):
        known = {command: options(command) for command in commands()}
        for command in known:
            examples = self.ichnaea(command, "--help").stdout.split("Examples:")[1]
            for used, rest in re.findall(r"ichnaea (\w+)(.*?)(?: -- | \| |$)", examples, re.MULTILINE):
                self.assertLessEqual({word for word in shlex.split(rest) if word.startswith("--")}, known[used])

    def test_advice(self):
        for words, status, advice in [
            (["reprot"], 2, "no command 'reprot'; did you mean 'report'?"),
            (["help", "lgo"], 2, "did you mean 'log'?"),
            (["log", "--chnages"], 2, "log has no option '--chnages'; did you mean '--changes'?"),
            (["log", "-tail", "3"], 2, "did you mean '--tail'?"),
            (["log", "--t", "3"], 2, "it is the start of --tail, --tid, --to"),
            (["log", "-z"], 2, "no option '-z'; `ichnaea log --help` lists the options"),
            (["log", "--object"], 2, "--object takes OBJECT, but nothing follows it"),
            (["record", "--wacth=x", "true"], 125, "no option '--wacth'; did you mean '--watch'?"),
        ]:
            with self.subTest(words):
                self.assertIn(advice, self.ichnaea(*words, status=status).stderr)

    def test_help_after_the_program_is_the_programs(self):
        self.assertEqual(self.record("-q", "printf", "%s", "--help").stdout, "--help")
