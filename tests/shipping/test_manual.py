"""--help and the manual pages agree with the command."""

import re

from support import INCLUDE, ROOT, TestCase, ichnaea
from support.help_text import commands, options

PAGES = ROOT / "docs/man"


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
                named = set(re.findall(r"--[a-z-]+", text)) | {"--help"}
                self.assertEqual(options(command) - named, set())
                self.assertIn(f"*ichnaea-{command}*(1)", page("ichnaea.1"))

    def test_each_option_in_a_page_exists(self):
        known = {command: options(command) for command in commands()}
        for source in PAGES.glob("*.scd"):
            with self.subTest(source.name):
                text = source.read_text()
                named = set(re.findall(r"--[a-z][a-z-]*", re.sub(r"\*pkg-config[^*]*", "", text)))
                self.assertEqual(named.difference(*known.values()), named & {"--version"})
                for command, rest in re.findall(r"(?m)^\t*ichnaea ([a-z]+) (.*)", text):
                    self.assertLessEqual(set(re.findall(r"--[a-z][a-z-]*", rest)), known[command])

    def test_each_public_name_is_in_the_api_page(self):
        header = (INCLUDE / "ichnaea.h").read_text()
        names = set(re.findall(r"(?m)^(?:#define|ICHNAEA_INLINE_ int) (\w+[^\W_])\b", header)) - {"ICHNAEA_H"}
        self.assertIn("ichnaea_mark", names)
        self.assertEqual({name for name in names if f"*{name}*" not in page("ichnaea.3")}, set())
