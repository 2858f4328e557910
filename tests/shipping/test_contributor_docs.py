"""The pages for contributors name only files and folders that exist."""

import re

from support import ROOT, TestCase

PAGES = ("architecture.md", "testing.md", "trace-format.md")
FOLDERS = (".ci", "cmake", "include", "packaging", "scripts", "src", "tests")
PATH = re.compile(r"`([\w./-]*\w(?:\.(?:c|cc|h|S|def|py|js|sql|cmake)|/)|(?:src|tests|scripts|\.ci)/[\w./-]+)`")
TABLE_OF_FOLDER = re.compile(r"^\| in `([\w/]+/)` \|.*\n((?:\|.*\n)+)", re.MULTILINE)


def named_paths(text):
    """In a table whose first heading names a folder, the first column is relative to that folder."""
    paths = set(PATH.findall(text))
    for folder, rows in TABLE_OF_FOLDER.findall(text):
        paths |= {folder + name for row in rows.splitlines() for name in PATH.findall(row.split("|")[1])}
    return {path for path in paths if "NAME" not in path and path != "build/"}


def missing_paths(text):
    """A page may leave out the folders at the start of a path."""
    tree = [f"/{path.relative_to(ROOT)}{'/' if path.is_dir() else ''}"
            for folder in FOLDERS for path in (ROOT / folder, *(ROOT / folder).rglob("*"))]
    return sorted(path for path in named_paths(text) if not any(known.endswith(f"/{path}") for known in tree))


class Paths(TestCase):
    def test_every_named_path_exists(self):
        for page in PAGES:
            with self.subTest(page):
                text = (ROOT / "docs" / page).read_text()
                self.assertTrue(named_paths(text))
                self.assertEqual(missing_paths(text), [])

    def test_wrong_paths_are_noticed(self):
        text = "`guard/views.h`, `guard/gone.h`, `src/gone/`\n| in `hunt/` | does |\n| `chain.c`, `launch.c` | |\n"
        self.assertEqual(missing_paths(text), ["guard/gone.h", "hunt/launch.c", "src/gone/"])
