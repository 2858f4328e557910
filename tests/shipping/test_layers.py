"""The check that keeps includes pointing down, on a small tree of its own."""

from support import ROOT, TestCase, run

TABLES = """| in `src/` | holds |
| --- | --- |
| `low/` | |
| `runtime/` | |
| `high/` | |
"""


class Layers(TestCase):
    def check(self, files, status):
        tree = {"doc.md": TABLES, "src/low/a.h": "", "src/high/b.h": '#include "low/a.h"\n',
                "src/runtime/guard/c.c": "int x = guard_key_bits;\n", **files}
        for name, text in tree.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        return run([ROOT / "scripts/check-layers", "doc.md"], cwd=self.folder, status=status).stdout

    def test_includes_that_point_down_pass(self):
        self.assertEqual(self.check({}, 0), "")

    def test_include_that_points_up(self):
        for spelling in ('"high/b.h"', '"../high/b.h"', "<high/b.h>"):
            said = self.check({"src/low/a.c": f"\n#include {spelling}\n"}, 1)
            self.assertRegex(said, "src/low/a.c:2: .*higher layer")

    def test_folder_that_is_in_no_table(self):
        self.assertIn("src/stray: is in no layer", self.check({"src/stray/a.c": ""}, 1))

    def test_document_without_tables(self):
        self.assertIn("has no table", self.check({"doc.md": ""}, 1))

    def test_guard_internals_elsewhere(self):
        self.assertIn("guard_key_bits is private", self.check({"src/runtime/gate/d.c": "if (guard_key_bits)\n"}, 1))
