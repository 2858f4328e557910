"""The bug benchmark's programs fail as stated, Ichnaea shows each cause, and the peers' output is read rightly."""

import signal
import sys

from support import ROOT, TestCase, skip

sys.path.append(str(ROOT / "bugbench"))

from cases import CASES  # noqa: E402
from crashes import score  # noqa: E402
from measures import measure, native_seconds  # noqa: E402
from program import CannotRun, Program  # noqa: E402
from races import score_race  # noqa: E402


class Bug(TestCase):
    def program(self, name):
        folder = self.folder / name
        folder.mkdir()
        return Program(next(case for case in CASES if case.name == name), folder)


class Programs(Bug):
    def test_faulty_forms_fail_and_fixed_forms_pass(self):
        self.assertEqual({case.name for case in CASES}, {path.stem for path in ROOT.glob("bugbench/programs/*.c")})
        for case in CASES:
            with self.subTest(case.name):
                program = self.program(case.name)
                self.assertTrue(not case.guilty or program.guilty_line)
                self.assertGreater(native_seconds(program, 3), 0)
                self.assertEqual(len(program.critical), 1)

    def test_distance_follows_calls_both_ways(self):
        program = self.program("struct_overflow")
        self.assertEqual(program.critical, {"name_fits"})
        reports = [{"name_fits"}, {"remember_client"}, {"append_escaped"}, {"main"}, {"main", "serve"}, set()]
        self.assertEqual(list(map(program.distance, reports)), [0, 1, 2, 3, 2, None])


class Ichnaea(Bug):
    def check(self, cases):
        for case in cases:
            with self.subTest(case.name):
                found = measure(self.program(case.name), "Ichnaea", 1, 1)
                self.assertTrue(found.answered)
                self.assertLessEqual(found.distance, 2)
                self.assertIsNot(found.survives, False)

    def test_two_commands_show_the_cause(self):
        self.check(case for case in CASES if case.record and not case.threads)

    def test_two_commands_show_the_cause_among_threads(self):
        self.check(case for case in CASES if case.record and case.threads)


class Hunt(Bug):
    def test_every_crash_has_a_guilty_line(self):
        self.assertEqual([case for case in CASES if case.guilty],
                         [case for case in CASES if case.signal not in (None, signal.SIGKILL)])

    def test_it_names_the_guilty_line(self):
        """`make bugbench` requires this of every crash."""
        for name in ("heap_off_by_one", "read_into_frame", "write_after_free", "double_free"):
            with self.subTest(name):
                self.assertTrue(score(self.program(name), "hunt", 1, 1).named)


class Races(Bug):
    def test_it_names_the_store_and_is_silent_after_the_fix(self):
        for case in (case for case in CASES if case.racing):
            with self.subTest(case.name):
                found = score_race(self.program(case.name), "races", 1, 1)
                self.assertEqual((found.named, found.silent), (True, True))


class Peers(Bug):
    def names_line(self, tool, name):
        try:
            return score(self.program(name), tool, 1, 1).named
        except CannotRun as reason:
            return skip(str(reason))

    def check(self, tool, name, **expected):
        try:
            found = vars(measure(self.program(name), tool, 1, 1))
        except CannotRun as reason:
            skip(str(reason))
        self.assertEqual({key: found[key] for key in expected}, expected)

    def test_gdb(self):
        self.check("gdb", "heap_off_by_one", reproduced=1, observed=1, distance=0, survives=True)
        self.check("gdb", "shared_memory", reproduced=1, observed=1)

    def test_perf(self):
        self.check("perf", "struct_overflow", reproduced=1, events=1, observed=0, distance=2)

    def test_valgrind(self):
        self.check("Valgrind", "use_after_free", reproduced=0, events=1, observed=1)
        self.assertTrue(self.names_line("Valgrind", "never_written"))

    def test_asan(self):
        self.check("ASan", "heap_off_by_one", events=1, observed=1, distance=0)
        self.check("ASan", "struct_overflow", reproduced=1, events=0, distance=None)
        self.assertEqual([self.names_line("ASan", name) for name in ("double_free", "zero_divisor")], [True, False])
