"""Each form of SPEC watches the bytes that it names, and each mistake is refused before the program starts."""

import re
import shutil

from support import TestCase, accesses, compile_subject, info, run
from support.machine import needs_program
from support.paths import SUBJECTS
from support.traces import value

BUILDS = [("gcc", "-gdwarf-5"), ("gcc", "-gdwarf-4"), ("clang", "-gdwarf-5"), ("clang", "-gdwarf-4"),
          ("gcc", "-gsplit-dwarf"), ("gcc", "-flto")]


def named(*flags, compiler="gcc"):
    return compile_subject("named.c", SUBJECTS / "named_other.c", *flags, compiler=compiler)


def plugin():
    return compile_subject("named_plugin.c", "-shared", "-fPIC", name="libplugin.so")


class SpecCase(TestCase):
    def changes(self, specs, *command, options=()):
        """For each object's name, its size and the values that were written to it."""
        self.record("--changes", *options, *(word for spec in specs for word in ("-w", spec)), "--", *command)
        found = {item["name"]: (item["size"], []) for item in info(self.trace)["objects"]}
        for event in accesses(self.trace):
            found[event["object"]][1].append(value(event["new"], signed=True))
        return found

    def expect(self, expected, *command, options=()):
        self.assertEqual(self.changes(expected, *command, options=options), expected)

    def refused(self, program, spec, *phrases, flag="-w"):
        result = self.record(flag, spec, "--", program, status=125)
        self.assertEqual(result.stdout, "")
        self.assertFalse(self.trace.exists())
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)
        return result.stderr


class Forms(SpecCase):
    def test_members_elements_and_statics(self):
        expected = {
            "config.timeout": (4, [30]), "config.limits[2].max": (4, [5]), "config.limits[3]": (8, [6]),
            "config.choice.bytes": (8, [8]), "config.hidden": (2, [9]), "grid[1][2]": (4, [12]), "grid[2]": (16, [13]),
            "buffer/64": (64, [16]), "named.c:depth": (4, [18]), "named_other.c:depth": (4, [20]),
            "parse::calls": (4, [21]), "print::calls": (4, [22]), "pages": (4, [23]), "libc.so.6:optind": (4, [19]),
        }
        for compiler, flag in BUILDS:
            with self.subTest(compiler=compiler, flag=flag):
                self.expect(expected, named(flag, compiler=compiler))

    def test_a_bitfield_changes_without_its_neighbours(self):
        for compiler, flag in BUILDS[:4]:
            with self.subTest(compiler=compiler, flag=flag):
                size, written = self.changes(["config.middle"], named(flag, compiler=compiler))["config.middle"]
                self.assertEqual((size, [bits >> 3 & 0x7f for bits in written]), (2, [100]))

    def test_cxx_names(self):
        expected = {
            "app::counter": (4, [1]), "inner::counter": (4, [2]), "unique": (4, [3]), "unnamed": (4, [4]),
            "Base::instances": (4, [5]), "Widget::instances": (4, [5]), "widget.instances": (4, [5]),
            "widget.Base::id": (8, [6]), "widget.Tagged::id": (8, [7]), "widget.tag": (4, [8]),
            "widget.width": (4, [9]), "Pool<unsigned int>::used": (4, [10]), "Pool<char *>::used": (4, [11]),
            "diamond.tag": (4, [12]), "app::visit::visits": (4, [13]),
        }
        for compiler, flag in [*BUILDS[:4], ("gcc", "-fdebug-types-section")]:
            with self.subTest(compiler=compiler, flag=flag):
                self.expect(expected, compile_subject("named_classes.cc", flag, compiler=compiler))

    def test_pointers(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler=compiler):
                self.expect({"current->range.max": (4, [42]), "current->next->key": (8, [43]),
                             "(*current).key": (8, [41]), "*anything": (40, [44])}, named(compiler=compiler))

    def test_a_thread_local_is_one_object_for_each_thread(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler=compiler):
                self.expect({"per_thread": (4, [31, 32])}, named(compiler=compiler), "thread")
                self.assertEqual(len({event["id"] for event in accesses(self.trace)}), 2)

    def test_a_glob_names_its_matches(self):
        self.assertEqual(self.changes(["stats_*"], named()), {"stats_hits": (8, [14]), "stats_misses": (8, [15])})

    def test_specs_as_people_type_them(self):
        program = named("-no-pie")
        address = int(re.search(r"(\w+) B stats_hits", run(["nm", program]).stdout).group(1), 16)
        self.expect({"&stats_misses": (8, [15]), "config . limits[ 0x2 ] . max": (4, [5]),
                     f"0X{address:X} / 8": (8, [14])}, program)

    def test_a_library_loaded_later(self):
        self.expect({"plugin_state.users": (4, [51])}, named(), plugin())

    def test_a_copied_variable_has_its_librarys_members(self):
        program = compile_subject("named_copier.c", plugin(), "-no-pie", "-fno-pic")
        self.assertIn("R_X86_64_COPY", run(["readelf", "-r", program]).stdout)
        self.expect({"libplugin.so:plugin_state.users": (4, [51, 52])}, program)
        self.assertEqual(len(info(self.trace)["objects"]), 1)

    def test_a_program_behind_a_wrapper(self):
        self.expect({"config.timeout": (4, [30]), "buffer": (128, [16, 17])}, "sh", "-c", f"{named()}; true")


class DebugFiles(SpecCase):
    def split(self, debug_file, *flags):
        program = self.folder / "named"
        shutil.copy(named(*flags), program)
        debug_file.parent.mkdir(parents=True, exist_ok=True)
        run(["objcopy", "--only-keep-debug", program, debug_file])
        run(["strip", program])
        return program

    def test_by_debuglink(self):
        program = self.split(self.folder / ".debug" / "info", "-Wl,--build-id=none")
        run(["objcopy", f"--add-gnu-debuglink={self.folder}/.debug/info", program])
        self.expect({"config.timeout": (4, [30])}, program)

    def test_by_build_id(self):
        program = self.split(self.folder / "debug/.build-id/ab/cdef01.debug", "-Wl,--build-id=0xabcdef01")
        self.expect({"parse::calls": (4, [21])}, program, options=("--debug-dir", "debug"))

    def test_another_builds_file_is_not_used(self):
        program = self.split(self.folder / "unused")
        (self.folder / "debug").mkdir()
        shutil.copy(named("-no-pie"), self.folder / "debug/named.debug")
        result = self.record("--debug-dir", "debug", "-w", "config.timeout", program, status=125)
        self.assertIn("named is stripped", result.stderr)

    @needs_program("dwz")
    def test_types_shared_by_dwz(self):
        for name in ("one", "two"):
            shutil.copy(named("-gdwarf-4"), self.folder / name)
        run(["dwz", "-m", "shared.debug", "one", "two"], cwd=self.folder)
        self.expect({"config.limits[2].max": (4, [5])}, "./one")
        self.expect({"config.mode": (4, [-2])}, "./one")
        self.assertIn("MODE_BROKEN", self.ichnaea("log").stdout)


class Mistakes(SpecCase):
    def test_a_syntax_error_points_at_its_column(self):
        said = self.refused(named(), "config.limits[2.max", "column 16").split("\n")
        self.assertEqual(said[2].index("^"), said[1].index(".max"))

    def test_steps_that_do_not_fit_the_type(self):
        for spec, *phrases in [
            ("config.timeot", "no member 'timeot'", "name, timeout, limits, choice, hidden", "did you mean 'timeout'"),
            ("config.limits[4]", "out of bounds", "0 to 3"), ("config->timeout", "is not a pointer; use ."),
            ("current.key", "use ->"), ("config.limits.max", "is an array"), ("*stats_hits", "is not a pointer"),
            ("anything->x", "points to void"), ("current->next->next->next->next->key", "at most 4 pointers"),
            ("0x10/8", "no program can have memory"), ("libc.so.6:optindex", "did you mean 'optind'"),
        ]:
            with self.subTest(spec):
                self.refused(named(), spec, *phrases)

    def test_an_ambiguous_name_lists_the_candidates(self):
        classes = compile_subject("named_classes.cc")
        self.refused(named(), "depth", "named.c:depth", "named_other.c:depth")
        self.refused(named(), "calls", "parse::calls", "print::calls")
        self.refused(classes, "counter", "app::counter", "app::inner::counter")
        self.refused(classes, "widget.id", "Base::id", "Tagged::id")

    def test_a_variable_without_storage(self):
        self.refused(named(), "never_used", "optimised out", "volatile")

    def test_no_debug_info(self):
        self.refused(named("-g0"), "config.timeout", "no debug info", "-g", "--debug-dir")
        self.expect({"stats_hits": (8, [14])}, named("-g0"))

    def test_break_values(self):
        for spec, phrase in [("config.mode=MODE_LOST", "MODE_IDLE, MODE_BUSY, MODE_BROKEN"),
                             ("config.low=8", "3 bits"), ("config.hidden=-32769", "16 bits"),
                             ("config.timeout=1.5", "not an integer"), ("config.ratio=x", "floating-point"),
                             ("config=1", "1 to 8 bytes"), ("config.timeout=", "expected a value")]:
            with self.subTest(spec):
                self.refused(named(), spec, phrase, flag="--break")

    def test_a_name_that_never_turns_up(self):
        result = self.record("-w", "stats_hist", "-w", "stats_misses", named(), status=125)
        self.assertEqual(result.stdout, "ran\n")
        self.assertIn("'stats_hist' is not in the program or its libraries yet", result.stderr)
        self.assertEqual(result.stderr.count("did you mean 'stats_hits'"), 1)
        self.assertIn("cannot watch 'stats_hist': it was not found", result.stderr)
        verdict = info(self.trace)
        self.assertFalse(verdict["complete"])
        self.assertIn("stats_hist", " ".join(verdict["reasons"]))

    def test_a_function_is_not_a_variable(self):
        self.assertIn("--call", self.record("-w", "main", named(), status=125).stderr)
