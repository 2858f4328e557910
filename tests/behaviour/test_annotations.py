"""ichnaea.h in every kind of build, under the command and under a bare preload."""

from driver import PATCHED, Behaviour, build_subject
from support import INCLUDE, RUNTIME, TestCase, on_each_backend, run

SOURCE = "annotations.c"
NOT_PIE = ("-fno-pie", "-no-pie")


@on_each_backend
class Builds(TestCase):
    def check(self, *flags, compiler="gcc"):
        Behaviour(SOURCE, *flags, compiler=compiler).check(PATCHED[self.backend], self.folder)

    def test_without_pie(self):
        self.check(*NOT_PIE)

    def test_without_optimisation(self):
        self.check("-O0")

    def test_with_link_time_optimisation(self):
        self.check("-flto", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections")

    def test_clang(self):
        self.check(compiler="clang")

    def test_clang_without_pie(self):
        self.check(*NOT_PIE, compiler="clang")

    def test_cxx(self):
        self.check(compiler="g++")

    def test_clang_cxx_without_pie(self):
        self.check(*NOT_PIE, compiler="clang++")


class Header(TestCase):
    def test_static_program_runs_without_the_tracer(self):
        Behaviour(SOURCE, "-static").run_natively(self.folder)

    def test_header_is_clean_in_strict_dialects(self):
        for compiler, language, standard in (("gcc", "c", "c99"), ("clang", "c", "c11"), ("g++", "c++", "c++11"),
                                             ("clang++", "c++", "c++20")):
            run([compiler, "-fsyntax-only", f"-std={standard}", "-Wall", "-Wextra", "-Wpedantic", "-Werror",
                 f"-I{INCLUDE}", "-x", language, "-"], input="#include <ichnaea.h>\n")

    def test_program_needs_no_new_library(self):
        program = Behaviour(SOURCE).command[0]
        self.assertNotIn("ichnaea", run(["readelf", "--dynamic", program]).stdout)


class BarePreload(TestCase):
    def preload(self, behaviour, **variables):
        return run(behaviour.command, cwd=self.folder, env={"LD_PRELOAD": str(RUNTIME), **variables}).stdout

    def test_writes_the_default_trace(self):
        behaviour = Behaviour(SOURCE)
        behaviour.check_trace(self.trace, self.preload(behaviour))
        self.assertEqual(self.trace.stat().st_mode & 0o777, 0o600)

    def test_writes_the_named_trace_without_pie(self):
        behaviour = Behaviour(SOURCE, *NOT_PIE)
        trace = self.folder / "named trace"
        behaviour.check_trace(trace, self.preload(behaviour, ICHNAEA_OUTPUT=str(trace)))
        self.assertFalse(self.trace.exists())

    def test_children_join_the_trace(self):
        behaviour = Behaviour("shared_file_history.c")
        behaviour.check_trace(self.trace, self.preload(behaviour))

    def test_program_runs_where_no_trace_can_be_written(self):
        program = build_subject("writer")
        result = run([program, 5], env={"LD_PRELOAD": str(RUNTIME), "ICHNAEA_OUTPUT": f"{self.folder}/absent/trace"})
        self.assertEqual(result.stdout, "finished\n")
