"""Every form of debug info gives the same names and values, or says why it cannot be read."""

import json
import shutil

from support import SUBJECTS, TestCase, accesses, events, needs_program, run

WHOLE = {"n::point": [("y", 1), ("inner.high", -6)], "n::local": [("y", 2)], "n::row": [("[2].x", 3), ("[1].y", 5)],
         "n::mode": [(None, "BUSY")], "hidden": [("ratio", 2.5)], "shape": [("sides", 4)],
         "count::stats": [("total", 7)], "n::first": [(None, 8)], "nested": [("depth", 9)]}
PARTS = {"n::point.y": 1, "n::local.y": 2, "n::row[2].x": 3, "hidden.ratio": 2.5, "shape.sides": 4, "n::pointer->y": 5,
         "n::point.inner.high": -6, "count::stats.total": 7, "nested.depth": 9}
TYPE_UNITS = "-fdebug-types-section"
SPLIT = "-gsplit-dwarf"


class FormsCase(TestCase):
    def build(self, compiler, *flags):
        """In the test's own folder, with objects, as a build system would."""
        driver = {"gcc": "g++", "clang": "clang++"}[compiler]
        if not shutil.which(driver):
            self.skipTest(f"{driver} is not installed")
        run([driver, "-g", "-O1", *flags, "-c", SUBJECTS / "forms.cc", SUBJECTS / "forms_other.cc"], cwd=self.folder)
        run([driver, "-g", "-O1", *flags, "forms.o", "forms_other.o", "-o", "forms"], cwd=self.folder)
        return self.folder / "forms"

    def changes(self, specs, program, *options):
        self.record("--changes", *options, *(word for spec in specs for word in ("-w", spec)), program)
        found = {spec: [] for spec in specs}
        for event in accesses(self.trace):
            found[event["object"]] += [(leaf.get("field"), leaf["new"]) for leaf in event.get("decoded", [])
                                       if leaf["old"] != leaf["new"] and "_vptr" not in leaf.get("field", "")]
        return found

    def check(self, program, file="forms.cc"):
        self.assertEqual(self.changes(WHOLE, program, "--call", "count"), WHOLE)
        call, = events(self.trace, "--kind", "call")
        self.assertEqual(call["args"], [3])
        self.assertEqual((call["stack"][0].get("file"), call["stack"][1]["function"]), (file, "main"))
        self.assertEqual(self.changes(PARTS, program), {spec: [(None, value)] for spec, value in PARTS.items()})
        listed = map(json.loads, self.ichnaea("symbols", "--json", program, "n::*").stdout.splitlines())
        self.assertLessEqual({("n::point", "struct Point", 12), ("n::local", "struct Point", 12)},
                             {(each["name"], each.get("type"), each["size"]) for each in listed})

    def explained(self, program, cause):
        said = self.record("-w", "n::local.y", program, status=125).stderr
        self.assertIn(cause, said)
        self.assertNotIn("rebuild it with -g", said)
        self.assertIn(cause, self.record("-w", "n::point", program).stderr)

    def check_or_explain(self, program, cause):
        """For what only some releases of elfutils can read."""
        if "not all debug info" in self.record("-w", "n::point", program).stderr:
            self.explained(program, cause)
        else:
            self.check(program)

    def check_each(self, *forms):
        for compiler in ("gcc", "clang"):
            for flags in forms:
                with self.subTest(compiler=compiler, flags=flags):
                    self.check(self.build(compiler, *flags))


class Forms(FormsCase):
    def test_versions(self):
        self.check_each(["-gdwarf-2"], ["-gdwarf-3"], ["-gdwarf-4"], ["-gdwarf-5", "-gz"])

    def test_64_bit_offsets(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                program = self.build(compiler, "-gdwarf64")
                # Some releases of elfutils read all but the source lines, which must then be said.
                lacks_lines = "64-bit line tables" in self.record("-w", "n::point", program).stderr
                self.check(program, file=None if lacks_lines else "forms.cc")

    def test_type_units(self):
        self.check_each(["-gdwarf-4", TYPE_UNITS], ["-gdwarf-5", TYPE_UNITS])

    def test_split(self):
        self.check_each(["-gdwarf-4", SPLIT], ["-gdwarf-5", SPLIT], ["-gdwarf-5", SPLIT, "-no-pie"])

    def test_split_with_type_units(self):
        for version in ("-gdwarf-4", "-gdwarf-5"):
            with self.subTest(version):
                self.check(self.build("clang", version, SPLIT, TYPE_UNITS))
                self.check_or_explain(self.build("gcc", version, SPLIT, TYPE_UNITS), "a section for each type")

    def test_split_files_that_moved_with_the_program(self):
        self.check(self.build("gcc", SPLIT, f"-fdebug-prefix-map={self.folder}=/nowhere"))

    @needs_program("dwp")
    def test_a_package_of_split_files(self):
        program = self.build("gcc", SPLIT, "-gdwarf-4")
        run(["dwp", "-e", program], cwd=self.folder)
        for split in self.folder.glob("*.dwo"):
            split.unlink()
        self.check_or_explain(program, "forms.dwp, which it can read from elfutils 0.191")

    def test_zstd(self):
        program = self.build("gcc")
        if run(["objcopy", "--compress-debug-sections=zstd", program], status=None).returncode != 0:
            self.skipTest("objcopy has no zstd")
        self.check_or_explain(program, "compressed with zstd")

    def test_link_time_optimisation(self):
        self.check_each(["-flto"])

    @needs_program("ld.lld")
    @needs_program("ld.gold")
    def test_other_linkers(self):
        self.check_each(["-fuse-ld=lld", SPLIT], ["-fuse-ld=gold", SPLIT, "-gdwarf-4"])

    @needs_program("dwz")
    def test_dwz(self):
        for options in ([], ["-m", "shared.debug"]):
            with self.subTest(options):
                program = self.build("gcc")
                shutil.copy(program, self.folder / "twin")
                run(["dwz", *options, "forms", "twin"], cwd=self.folder)
                self.check(program)


class Gaps(FormsCase):
    def test_a_split_file_that_is_missing_or_stale(self):
        program = self.build("gcc", SPLIT)
        shutil.copy(self.folder / "forms_other.dwo", self.folder / "forms.dwo")
        self.explained(program, "forms.dwo is from another build")
        (self.folder / "forms.dwo").unlink()
        self.explained(program, "forms.dwo is missing")

    @needs_program("dwz")
    def test_dwz_s_file_is_missing(self):
        program = self.build("gcc")
        shutil.copy(program, self.folder / "twin")
        run(["dwz", "-m", "shared.debug", "forms", "twin"], cwd=self.folder)
        (self.folder / "shared.debug").unlink()
        self.explained(program, "dwz moved part of it to shared.debug")
