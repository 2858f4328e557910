"""Completion in each shell agrees with the command."""

import re
import shutil

from support import ICHNAEA, ROOT, TestCase, run
from support.help_text import commands, options

OLD_TRACE = ROOT / "tests/shipping/releases/0.1.0/annotated.sealed"


class Completion(TestCase):
    def complete(self, *words):
        script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                  '_ichnaea "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf "%s\\n" "${COMPREPLY[@]}"')
        result = run(["bash", "-c", script, ROOT / "packaging/ichnaea.bash", ICHNAEA, *words], cwd=self.folder)
        self.assertEqual(result.stderr, "")
        return set(result.stdout.splitlines()) - {""}

    def test_commands_and_options(self):
        self.assertEqual(self.complete(""), set(commands()))
        self.assertEqual(self.complete("re"), {"record", "report"})
        for command in commands():
            self.assertEqual(self.complete(command, "--"), options(command))
        self.assertEqual(self.complete("record", "-w", "libc.so.6", ":", "optind", "--wr"), {"--writes"})
        self.assertEqual(self.complete("nonsense", "--"), set())

    def test_choices(self):
        self.assertEqual(self.complete("record", "--backend", ""), {"auto", "pkey", "mprotect"})
        self.assertEqual(self.complete("record", "--backend", "=", "p"), {"pkey"})
        self.assertEqual(self.complete("control", "p"), {"pause"})

    def test_fixed_lists_match_the_command(self):
        for words in (("log", "--kind"), ("report", "--by"), ("export", "-o", "out", "--format")):
            with self.subTest(words):
                complaint = self.ichnaea(*words, "?", status=2).stderr
                listed = re.search(r"(\w+(, | or | and )){3,}\w+", complaint)[0]
                self.assertEqual(self.complete(*words, ""), set(re.split(r", | or | and ", listed)))

    def test_files(self):
        (self.folder / "a trace").touch()
        (self.folder / "a folder").mkdir()
        self.assertEqual(self.complete("log", "-i", "a"), {"a trace", "a folder"})
        self.assertEqual(self.complete("record", "--debug-dir", "a"), {"a folder"})

    def test_the_recorded_program_gets_no_option_of_ours(self):
        self.assertIn("true", self.complete("record", "-w", "config", "--", "tru"))
        self.assertEqual(self.complete("record", "-w", "config", "true", "--wr"), set())

    def test_objects_of_the_trace(self):
        shutil.copy(OLD_TRACE, self.folder / "old")
        self.assertEqual(self.complete("log", "-i", "old", "--object", "acc"), {"account"})
        self.assertIn(r"\*newest", self.complete("show", "-i", "old", ""))
