"""--help, the manual pages and bash completion agree with the command."""

import re
import shutil

from support import ICHNAEA, INCLUDE, ROOT, TestCase, ichnaea, run

PAGES = ROOT / "docs/man"
OLD_TRACE = ROOT / "tests/shipping/releases/0.1.0/annotated.sealed"


def commands():
    found = re.findall(r"(?m)^  ([a-z]+) ", ichnaea("--help").stdout.split("Example")[0])
    assert {"record", "log"} <= set(found)
    return found


def options(command):
    return set(re.findall(r"(?m)^ +(?:-\w, )?(--[a-z-]+)", ichnaea(command, "--help").stdout))


def page(name):
    return (PAGES / f"{name}.scd").read_text().replace("\\", "")


class Manual(TestCase):
    def test_help_has_examples(self):
        for command in commands():
            with self.subTest(command):
                self.assertRegex(ichnaea(command, "--help").stdout, rf"(?s)Examples?:\n.*ichnaea {command}\b")

    def test_each_option_is_in_its_page(self):
        for command in commands():
            with self.subTest(command):
                text = page(f"ichnaea-{command}.1")
                if re.search(r"filters[^.]*ichnaea-log", text, re.IGNORECASE):
                    text += page("ichnaea-log.1")
                named = set(re.findall(r"--[a-z-]+", text)) | {"--help"} | ({"--input"} if "*-i*" in text else set())
                self.assertEqual(options(command) - named, set())
                self.assertIn(f"*ichnaea-{command}*(1)", page("ichnaea.1"))

    def test_each_public_name_is_in_the_api_page(self):
        header = (INCLUDE / "ichnaea.h").read_text()
        names = set(re.findall(r"(?m)^(?:#define|ICHNAEA_INLINE_ int) (\w+[^\W_])\b", header)) - {"ICHNAEA_H"}
        self.assertIn("ichnaea_mark", names)
        self.assertEqual({name for name in names if f"*{name}*" not in page("ichnaea.3")}, set())

    def test_pages_refer_to_pages_that_exist(self):
        for source in PAGES.glob("*.scd"):
            for name, section in re.findall(r"\*(ichnaea[a-z-]*)\*\((\d)\)", source.read_text()):
                self.assertTrue((PAGES / f"{name}.{section}.scd").exists(), f"{source.name} cites {name}({section})")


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
