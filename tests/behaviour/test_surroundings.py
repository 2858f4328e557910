"""Programs among unusual libraries, hardening, namespaces, debuggers and a recorder that is gone."""

import signal
import time

from driver import FOLDER, build_library, build_subject
from support import (BACKENDS, ICHNAEA, TestCase, compile_subject, events, info, needs_program, on_each_backend, run,
                     skip)
from support.running import LiveTest, status_of, wait_until
from support.traces import value


def need_namespaces():
    if run(["unshare", "--user", "--pid", "--fork", "true"], status=None).returncode != 0:
        skip("namespaces are forbidden")


class InitFirst(TestCase):
    def library(self, name, *flags):
        source = FOLDER / "libraries" / f"{name}.c"
        return compile_subject(source, "-shared", "-fPIC", *flags, name=f"libfirst_{name}.so")

    def check(self, *libraries):
        program = build_subject("writer", "-Wl,--no-as-needed", *libraries)
        for backend in BACKENDS:
            self.record("--backend", backend, "-w", "setting", "--", program)
            writes = events(self.trace, "--kind", "write")
            self.assertEqual([(value(write["old"]), value(write["new"])) for write in writes], [(0, 7)])
            self.assertEqual(writes[0]["stack"][0]["function"], "set")
            self.assertEqual((info(self.trace)["complete"], info(self.trace)["verified"]), (True, True))

    def test_its_own_constructor(self):
        self.check(self.library("setting", "-Wl,-z,initfirst"))

    def test_constructor_of_another_library(self):
        self.check(self.library("frees", "-Wl,-z,initfirst"), build_library("setting"))


class Hardening(TestCase):
    def test_seccomp_filter_denies_writable_code(self):
        program = compile_subject(FOLDER / "hot_site_is_patched.c")
        for backend in BACKENDS:
            self.record("--backend", backend, "-w", "counter", "--", program)
            usual = info(self.trace)
            run([build_subject("hardened"), ICHNAEA, "record", "--backend", backend, "-w", "counter", "--", program],
                cwd=self.folder)
            facts = info(self.trace)
            self.assertEqual((facts["complete"], facts["verified"]), (True, True))
            self.assertEqual((facts["kinds"], facts["traps"]), (usual["kinds"], usual["traps"]))

    def test_watched_code_stays_executable(self):
        program = build_subject("constant_in_code")
        if run([program], status=None).returncode != 0:
            skip("the kernel lacks PR_SET_MDWE")
        for moment in ["before", "after"]:
            self.record("--backend", "mprotect", "--", program, moment)
            self.assertRegex(" ".join(info(self.trace)["reasons"]), "page of code")


@on_each_backend
class Reasons(TestCase):
    def reasons(self, count):
        specs = [word for page in range(1, count + 1) for word in ("-w", f"{page << 32:#x}/4")]
        self.record(*specs, "--", build_subject("writer"), status=None)
        return " ".join(info(self.trace)["reasons"])

    def test_each_has_its_own_text(self):
        reasons = self.reasons(7)
        for page in range(1, 8):
            self.assertRegex(reasons, f"'{page << 32:#x}[^']*' was never watched")
        self.assertNotIn("more reasons", reasons)

    def test_those_left_out_are_admitted(self):
        self.assertIn("more reasons", self.reasons(60))


@on_each_backend
class Recorder(LiveTest):
    def start_spawner(self, *arguments):
        return self.start(ICHNAEA, "record", *self.backend_options, "-w", "runs", "--", build_subject("spawner"),
                          *arguments).await_ready()

    def test_nobody_waits_for_a_dead_one(self):
        recorder = self.start_spawner("true")
        recorder.kill()
        recorder.wait()
        self.assertEqual(recorder.ask(""), "0 done\n")
        self.assertRegex(" ".join(info(self.trace)["reasons"]), "The recorder had ended, .* in .*/true")

    def test_a_slow_one_is_not_taken_for_dead_in_another_namespace(self):
        need_namespaces()
        recorder = self.start_spawner("-n", "true")
        recorder.send_signal(signal.SIGSTOP)
        wait_until(lambda: status_of(recorder.pid, "State").startswith("T"), "it stopped")
        recorder.tell("")
        time.sleep(1.5)
        recorder.send_signal(signal.SIGCONT)
        self.assertEqual(recorder.answer(), "0 done\n")
        recorder.finish()
        self.assert_whole()

    def test_control_reaches_another_namespace(self):
        need_namespaces()
        recorder = self.start(ICHNAEA, "record", *self.backend_options, "--paused", "-w", "runs", "--", "unshare",
                              "--user", "--pid", "--fork", build_subject("spawner"), "true").await_ready()
        recorder.ask("")
        self.ichnaea("control", "resume")
        recorder.ask("")
        recorder.finish()
        self.assertEqual(self.written()[-1:], [2])


class Debuggers(TestCase):
    def check(self, command, wanted):
        program = build_subject("core_dumper")
        if wanted not in str(run([*command, program, "abort"], status=None, cwd=self.folder)):
            skip("ptrace is forbidden")
        for backend in BACKENDS:
            result = self.record("--backend", backend, "-w", "_IO_2_1_stdout_", "--", *command, program, "abort",
                                 status=None)
            self.assertIn(wanted, str(result))
            self.assertNotRegex(str(result), "SIGSYS|SIGSEGV|SIGILL|SIGFPE")
            self.assertRegex(" ".join(info(self.trace)["reasons"]), "under ptrace")

    @needs_program("gdb")
    def test_gdb(self):
        self.check(["gdb", "-nx", "-batch", "-ex", "run", "--args"], "received signal SIGABRT")

    @needs_program("strace")
    def test_strace(self):
        self.check(["strace", "-e", "trace=none"], "killed by SIGABRT")
