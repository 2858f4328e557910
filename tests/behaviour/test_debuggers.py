"""Ichnaea beside gdb and perf."""

import itertools
import re
import resource
from pathlib import Path

from driver import Behaviour, build_subject
from support import BACKENDS, ICHNAEA, RUNTIME, TestCase, events, info, needs_program, on_each_backend, run, skip
from support.watchpoints import count_natively, has_watchpoints

GDB = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off"]


def allow_core_dumps():
    most = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (most, most))


@needs_program("gdb")
class CoreDumps(TestCase):
    def check(self, way, signal, status):
        pattern = Path("/proc/sys/kernel/core_pattern").read_text()
        if not pattern.startswith("core") or resource.getrlimit(resource.RLIMIT_CORE)[1] == 0:
            skip("core dumps do not go to the working folder")
        program = build_subject("core_dumper")
        for backend, threads in itertools.product(BACKENDS, ([], ["threads"])):
            self.record("--backend", backend, "-w", "treasure", "-w", "chest->object", "--", program, way, *threads,
                        status=status, preexec_fn=allow_core_dumps)
            self.assertEqual(events(self.trace, "--kind", "signal")[-1]["name"], signal)
            core, = self.folder.glob("core*")
            self.assertLess(core.stat().st_blocks * 512, 64 << 20, "the core holds the tracer's reserves")
            session = run([*GDB, "-ex", "print treasure", "-ex", "print *chest", "-ex", "backtrace", program,
                           core]).stdout
            self.assertIn("$1 = 1234567", session)
            self.assertIn("$2 = {object = 2345678, neighbour = 3456789,", session)
            self.assertIn(f"signal {signal}", session)
            self.assertRegex(session, r"#\d+ .* main \(")
            if way == "fault":
                self.assertRegex(session, r"#0 .* die \(")
            core.unlink()

    def test_fault(self):
        self.check("fault", "SIGSEGV", 139)

    def test_abort(self):
        self.check("abort", "SIGABRT", 134)

    def test_signal_from_outside(self):
        self.check("quit", "SIGQUIT", 131)


@needs_program("gdb")
class UnderGdb(TestCase):
    def test_patched_program_runs_to_its_end(self):
        behaviour = Behaviour("annotations.c")
        session = run([*GDB, "-ex", "handle SIGSEGV SIGSYS SIGILL nostop noprint pass", "-ex",
                       f"set exec-wrapper env LD_PRELOAD={RUNTIME}", "-ex", "run", *behaviour.command], cwd=self.folder)
        if "ptrace" in session.stderr:
            skip("ptrace is forbidden")
        self.assertIn("exited normally", session.stdout)
        behaviour.check_trace(self.trace, session.stdout)


@on_each_backend
class HardwareWatchpoint(TestCase):
    def test_counts_equal_those_in_the_compiler(self):
        if not has_watchpoints():
            skip("no hardware watchpoints")
        compiler = run(["gcc", "-print-prog-name=cc1"]).stdout.strip()
        symbol = re.search(r"^(\w+) [BD] input_location$", run(["nm", "-D", compiler]).stdout, re.MULTILINE)
        if not symbol or not re.search(r"Type:\s+EXEC", run(["readelf", "-h", compiler]).stdout):
            skip("this cc1 has no input_location at a fixed address")
        (self.folder / "some.c").write_text("".join(
            f"int f{i}(int *p, int n) {{ int s = {i}; while (n--) s += p[n] * s; return s; }}\n" for i in range(5)))
        command = [compiler, "-quiet", "-O2", "some.c", "-o", "some.s"]
        touches, writes = count_natively(command, int(symbol[1], 16), 4, cwd=self.folder)
        native = (self.folder / "some.s").read_text()
        (self.folder / "some.s").unlink()

        run(["setarch", "-R", ICHNAEA, "record", *self.backend_options, "-w", "input_location", "--", *command],
            cwd=self.folder)
        self.assertEqual((self.folder / "some.s").read_text(), native)
        facts = info(self.trace)
        counts, = facts["objects"]
        self.assertEqual(counts["writes"] + counts["updates"], writes)
        self.assertEqual(counts["reads"] + counts["writes"] + counts["updates"], touches)
        self.assertEqual((facts["complete"], facts["verified"]), (True, True))
