"""Each manual page, as `man` prints it in 80 columns, says what its source says and has the common layout."""

import functools
import re
import tempfile

from support import ROOT, TestCase, needs_program, run

SOURCES = sorted((ROOT / "docs/man").glob("*.scd"))
COMMON_SECTIONS = ["NAME", "SYNOPSIS", "DESCRIPTION", "OPTIONS", "JSON", "ENVIRONMENT", "FILES", "EXIT STATUS",
                   "RETURN VALUE", "EXAMPLES", "SEE ALSO"]
WIDTH = 80

# A lone backslash is dropped by scdoc, so only these three signs may follow one.
ESCAPE = r"\\([\\*_])"
BOLD = r"(?<![A-Za-z0-9])\*(?!\s)((?:\\.|[^*\\])+)(?<!\s)\*(?![A-Za-z0-9])"
ITALIC = r"_([^_\s]+)_"


@functools.cache
def render(source):
    with tempfile.NamedTemporaryFile() as page:
        run([ROOT / "scripts/make-man-page", source, page.name])
        return run(["groff", "-t", "-man", "-ww", "-Tutf8", f"-rLL={WIDTH - 2}n", "-P-cbou", page.name])


def unescape(text):
    return re.sub(ESCAPE, r"\1", text)


def intended_words(source):
    """What the author meant to be printed. Markup that is not well formed stays in, and then differs from the page."""
    parts = re.split(r"(?m)^\t*```\n", source.read_text().partition("\n")[2])
    for index in range(0, len(parts), 2):
        prose = re.sub(r"(?m)^- ", "• ", re.sub(r"(?m)^##? ", "", parts[index]))
        parts[index] = re.sub(f"{ESCAPE}|{BOLD}|{ITALIC}", lambda found: unescape(found[found.lastindex]), prose)
    parts[1::2] = map(unescape, parts[1::2])
    return " ".join(parts).split()


@needs_program("groff")
@needs_program("scdoc")
class Printed(TestCase):
    def test_groff_has_no_warning_and_no_line_is_too_wide(self):
        for source in SOURCES:
            with self.subTest(source.name):
                self.assertEqual(render(source).stderr, "")
                self.assertEqual([line for line in render(source).stdout.splitlines() if len(line) > WIDTH], [])

    def test_no_markup_leaks_and_no_sign_is_lost(self):
        for source in SOURCES:
            with self.subTest(source.name):
                body = render(source).stdout.strip().splitlines()[1:-1]
                self.assertEqual(" ".join(body).split(), intended_words(source))


class Layout(TestCase):
    def test_sections_are_in_the_common_order(self):
        self.assertGreater(len(SOURCES), 1)
        for source in SOURCES:
            with self.subTest(source.name):
                sections = re.findall(r"(?m)^# (.*)", source.read_text())
                is_command = source.name.endswith(".1.scd")
                start = ["NAME", "SYNOPSIS", "DESCRIPTION"] + (["OPTIONS"] if is_command else [])
                self.assertEqual(sections[:len(start)], start)
                self.assertEqual(sections[-3:],
                                 ["EXIT STATUS" if is_command else "RETURN VALUE", "EXAMPLES", "SEE ALSO"])
                common = [name for name in sections if name in COMMON_SECTIONS]
                self.assertEqual(common, sorted(common, key=COMMON_SECTIONS.index))
