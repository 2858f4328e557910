"""Getting the runtime into programs that glibc's dynamic linker does not start: at launch, at exec and with -p."""

import os
import shutil
import signal
import struct
from pathlib import Path

from support import (ICHNAEA, RUNTIME, TestCase, compile_subject, events, functions, info, needs_program,
                     on_each_backend, run, skip)
from support.forms import DYNAMIC, MUSL, MUSL_STATIC, OTHER_FORMS, STATIC, STATIC_PIE
from support.running import AttachTest, LiveTest, status_of, wait_until
from support.subjects import marked_as_packed

NOBODY = 65534
SYS_FUTEX = 202
AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": []}


def relay(form=STATIC):
    return form.build("relay.c")


def in_namespaces(*options):
    prefix = ["unshare", "--user", "--map-root-user", *options]
    return prefix if run([*prefix, "true"], status=None).returncode == 0 else skip("namespaces cannot be made here")


class InjectionTest(LiveTest):
    def assert_native(self, *command, programs, **options):
        """The command prints what it does natively, and that many programs of it were seen to count."""
        native = run(command, cwd=self.folder, **options)
        traced = self.record("-q", "-w", "counter", "--", *command, **options)
        self.assertEqual(traced.stdout, native.stdout)
        self.assert_counted(programs)

    def assert_counted(self, programs):
        self.assertEqual(self.written(), [1] * programs)
        self.assert_whole()

    def assert_untraced(self, cause):
        facts = info(self.trace)
        self.assertFalse(facts["complete"])
        self.assertRegex(" ".join(facts["reasons"]), f"which could not be traced: it .*{cause}")

    def script(self, name, line):
        path = self.folder / name
        path.write_text(f"#!{line}\n")
        path.chmod(0o755)
        return path

    def copy_for_all(self, *files):
        if os.geteuid() != 0:
            skip("this needs root")
        self.folder.chmod(0o777)
        return [Path(shutil.copy(file, self.folder)) for file in files]


@on_each_backend
class Launch(InjectionTest):
    def test_every_form_starts_as_it_does_natively(self):
        def prepare():
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGSEGV])
            signal.signal(signal.SIGSYS, signal.SIG_IGN)
        for form in OTHER_FORMS:
            with self.subTest(form.name):
                self.assert_native(relay(form), "describe", "", "a b", programs=1, preexec_fn=prepare)
                self.assertEqual(functions(events(self.trace, "--kind", "write")[0])[0], "main")

    def test_a_program_without_libc_finds_its_registers_and_stack_untouched(self):
        for flags in (["-static"], ["-static-pie"], ["-static", "-Wl,-n"]):
            with self.subTest(flags):
                self.assert_native(compile_subject("no_libc.S", "-nostdlib", *flags), programs=1)


class Exec(InjectionTest):
    def test_between_all_forms(self):
        forms = [DYNAMIC, STATIC, MUSL, MUSL_STATIC]
        tour = [form for first in forms for second in forms for form in (first, second)]
        command = [word for form in tour for word in (relay(form), "exec")]
        self.assert_native(*command, relay(STATIC_PIE), "describe", programs=len(tour) + 1)

    def test_every_way_of_calling_it(self):
        for way in ("spawn", "fork", "thread", "descriptor", "path-descriptor", "folder"):
            with self.subTest(way):
                self.assert_native(relay(DYNAMIC), way, relay(MUSL_STATIC), way, relay(DYNAMIC), way, relay(),
                                   "describe", programs=4)

    def test_scripts(self):
        inner = self.script("inner", f" {relay()}  describe")
        outer = self.script("outer", inner)
        self.assert_native(outer, programs=1)
        self.assert_native(relay(DYNAMIC), "exec", outer, programs=2)

    def test_a_linker_that_is_run_as_a_program(self):
        self.assert_native(relay(), "exec", "/lib64/ld-linux-x86-64.so.2", relay(DYNAMIC), programs=2)
        self.assert_native(relay(), "exec", "/lib/ld-musl-x86_64.so.1", relay(MUSL), programs=2)

    def test_a_failed_exec_ends_the_ptrace(self):
        self.assert_native(relay(), "fail", relay(), "describe", programs=2)

    def test_no_signal_is_lost(self):
        self.assert_native(relay(), "storm", relay(), programs=2)

    def test_no_timer_is_lost_if_it_fails(self):
        self.assert_native(relay(), "timer", relay(), programs=2)

    def test_pending_signals_stay_pending(self):
        self.assert_native(relay(), "pending", relay(), "describe", programs=2)

    def signal_during_exec(self, number):
        recorder = self.start(ICHNAEA, "record", "-w", "counter", relay(), "wait", relay(), "serve").await_ready()
        pid = recorder.subject_pid
        recorder.send_signal(signal.SIGSTOP)
        threads = Path(f"/proc/{recorder.pid}/task")
        wait_until(lambda: all(status_of(tid, "State")[0] == "T" for tid in os.listdir(threads)), "the recorder stops")
        recorder.tell("")
        wait_until(lambda: Path(f"/proc/{pid}/syscall").read_text().startswith(f"{SYS_FUTEX} "), "the exec waits")
        os.kill(pid, number)
        recorder.send_signal(signal.SIGCONT)
        return recorder

    def test_a_signal_that_would_be_discarded_does_not_restart_it(self):
        """A stream of them would do so for ever. This one's handler ends the program."""
        self.signal_during_exec(signal.SIGURG).await_ready().finish()
        self.assert_counted(2)

    def test_a_process_that_is_stopped_meanwhile_stays_stopped(self):
        recorder = self.signal_during_exec(signal.SIGSTOP)
        pid = recorder.subject_pid
        wait_until(lambda: b"wait" not in Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0") and
                   status_of(pid, "TracerPid") == "0" and status_of(pid, "State")[0] == "T", "it stops after its exec")
        os.kill(pid, signal.SIGCONT)
        recorder.await_ready().finish()
        self.assert_counted(2)

    def test_a_lock_on_the_program_is_kept(self):
        program = shutil.copy(relay(), self.folder)
        self.assert_native(program, "lock", program, "locks", programs=2)
        self.assert_native(program, "lock", program, "exec", program, "locks", programs=3)

    def test_a_path_that_only_the_calling_thread_can_follow(self):
        program = shutil.copy(relay(), self.folder)
        self.assert_native(program, "lock", program, "thread-self", relay(MUSL_STATIC), programs=3)

    def test_with_no_descriptor_to_spare(self):
        self.assert_native(relay(), "no-descriptors", relay(), "describe", programs=2)

    def test_where_memory_may_not_become_executable(self):
        self.assert_native(relay(), "no-write-execute", relay(), programs=2)

    def test_many_at_once(self):
        self.assert_native("sh", "-c", f"for i in $(seq 24); do {relay()} spawn {relay()} & done; wait", programs=48)

    def test_in_a_root_folder_that_holds_nothing_else(self):
        program, = self.copy_for_all(relay())
        self.assert_native(program, "chroot", self.folder, "/relay", "exec", "/relay", programs=3)

    def test_after_a_change_of_user(self):
        program, = self.copy_for_all(relay())
        if not int(status_of(os.getpid(), "CapEff"), 16) >> 19 & 1:
            skip("this needs CAP_SYS_PTRACE")
        self.assert_native(program, "nobody", program, "ids", programs=2)

    def test_in_another_pid_namespace(self):
        self.assert_native(*in_namespaces("--pid", "--fork"), relay(), "thread", relay(), "spawn", relay(), programs=3)

    def test_a_recording_within_a_recording(self):
        inner = self.folder / "inner.trace"
        self.record("--", ICHNAEA, "record", "-o", inner, "-w", "counter", relay(), "spawn", relay())
        self.trace = inner
        self.assert_counted(2)

    def test_another_recording_may_be_started_from_a_static_program(self):
        inner = self.folder / "inner.trace"
        self.record("--", relay(), "exec", ICHNAEA, "record", "-o", inner, "-w", "counter", relay(DYNAMIC))
        self.trace = inner
        self.assert_counted(1)


class Obstacles(InjectionTest):
    def damaged(self, name, change):
        image = bytearray(relay().read_bytes())
        path = self.folder / name
        path.write_bytes(change(image) or image)
        path.chmod(0o755)
        return path

    def test_malformed_programs_are_refused(self):
        for change, defect in [(lambda image: image[:len(image) // 8], "past the end of the file"),
                               (lambda image: image[:100], "program headers"),
                               (lambda image: struct.pack_into("<H", image, 54, 32), "program headers"),
                               (lambda image: struct.pack_into("<Q", image, 24, 16), "entry point")]:
            with self.subTest(defect):
                said = self.record(self.damaged("damaged", change), status=126).stderr
                self.assertRegex(said, f"malformed.*{defect}.*again")
                self.assertFalse(self.trace.exists())

    def test_a_malformed_child_dies_as_it_does_natively(self):
        program = self.damaged("damaged", lambda image: struct.pack_into("<Q", image, 24, 16))
        self.record(relay(), "exec", program, status=128 + signal.SIGSEGV)
        self.assert_untraced("malformed")

    def test_a_packed_program(self):
        packed = marked_as_packed(relay(), self.folder)
        self.assertIn("upx -d", self.record(packed, status=125).stderr)
        self.assertEqual(self.record(relay(), "descriptor", packed, "ids").stdout, run([packed, "ids"]).stdout)
        self.assertIn(f"{packed}, which", info(self.trace)["reasons"][0])
        self.assertEqual(self.record(relay(), "exec", packed, "describe").stdout, run([packed, "describe"]).stdout)
        self.assert_untraced("packed")

    def test_a_32_bit_child(self):
        source = self.folder / "narrow.s"
        source.write_text(".globl _start\n_start: mov $1, %eax; mov $7, %ebx; int $0x80\n")
        run(["gcc", "-m32", "-nostdlib", "-static", source, "-o", self.folder / "narrow"])
        if run([relay(), "exec", self.folder / "narrow"], status=None).returncode != 7:
            skip("this kernel runs no 32-bit programs")
        self.record(relay(), "exec", self.folder / "narrow", status=7)
        self.assert_untraced("32-bit")

    def record_as_nobody(self, *command):
        tool, _ = self.copy_for_all(ICHNAEA, RUNTIME)
        return run([tool, "record", "--", *command], cwd=self.folder, **AS_NOBODY).stdout

    def test_a_setuid_child_keeps_its_privilege(self):
        program, = self.copy_for_all(relay())
        privileged = Path(shutil.copy(program, self.folder / "privileged"))
        os.chown(privileged, NOBODY - 1, NOBODY - 1)
        for mode in (0o4755, 0o4711):
            privileged.chmod(mode)
            if run([privileged, "ids"], **AS_NOBODY).stdout != f"{NOBODY} {NOBODY - 1}\n":
                skip("setuid has no effect here")
            self.assertEqual(self.record_as_nobody(program, "exec", privileged, "ids"), f"{NOBODY} {NOBODY - 1}\n")
            self.assert_untraced("is setuid")

    def test_a_process_that_forbids_ptrace(self):
        program, = self.copy_for_all(relay())
        self.assertEqual(self.record_as_nobody(program, "undumpable", program, "ids"), f"{NOBODY} {NOBODY}\n")
        self.assert_untraced("may not use ptrace")

    @needs_program("strace")
    def test_under_a_debugger(self):
        tracer = ["strace", "-f", "-o", "/dev/null", "-e", "trace=none", ICHNAEA, "record"]
        self.assertIn("debugger", run([*tracer, relay()], cwd=self.folder, status=125).stderr)
        self.assertFalse(self.trace.exists())
        self.assertRegex(run([*tracer[:-1], "doctor"]).stdout, r"missing +ptrace of a child.*\n.*debugger")
        self.assertRegex(self.ichnaea("doctor").stdout, r"ok +ptrace of a child")
        run([*tracer, relay(DYNAMIC), "exec", relay()], cwd=self.folder)
        self.assert_untraced("a debugger")

    def test_after_the_recorder_has_died(self):
        recorder = self.start(ICHNAEA, "record", "-w", "counter", relay(), "wait", relay(), "ids").await_ready()
        recorder.kill()
        recorder.wait()
        recorder.tell("")
        self.assertEqual(recorder.stdout.read().decode(), f"{os.getuid()} {os.geteuid()}\n")
        self.assert_untraced("no recorder")


class BarePreload(TestCase):
    def test_a_static_child_runs_natively_and_is_named(self):
        parent = compile_subject("relay.c", "-include", "ichnaea.h")
        environment = {"LD_PRELOAD": str(RUNTIME)}
        self.assertEqual(run([parent, "spawn", relay(), "describe"], cwd=self.folder, env=environment).stdout,
                         run([relay(), "describe"], env=environment).stdout)
        self.assertRegex(" ".join(info(self.trace)["reasons"]), "relay, which could not be traced.*no recorder")


def footprint(pid):
    """The bytes of the program's code and of the vDSO, and what the kernel says of its signals."""
    lines = [line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]
    code = b""
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in (line for line in lines if "x" in line[1] and line[-1].endswith(("/relay", "libc.so", "[vdso]"))):
            start, end = (int(edge, 16) for edge in line[0].split("-"))
            code += os.pread(memory.fileno(), end - start, start)
    return hash(code), [status_of(pid, key) for key in ("SigBlk", "SigIgn", "SigCgt", "TracerPid")]


@on_each_backend
class Attach(AttachTest):
    def count_attached(self, target, times, name="counter"):
        recorder = self.attach(target.subject_pid, "-w", name)
        for _ in range(times):
            target.ask("count")
        recorder.finish(signal.SIGINT)
        self.assert_whole()
        return self.written()

    def test_every_form_twice(self):
        for form in OTHER_FORMS:
            with self.subTest(form.name):
                target = self.start(relay(form), "serve").await_ready()
                before = footprint(target.pid)
                self.assertEqual(self.count_attached(target, 10), list(range(2, 12)))
                self.assertEqual(footprint(target.pid), before)
                size = status_of(target.pid, "VmExe"), status_of(target.pid, "VmLib")
                self.assertEqual(self.count_attached(target, 1), [12])
                self.assertEqual((status_of(target.pid, "VmExe"), status_of(target.pid, "VmLib")), size)
                target.finish()

    def test_in_a_root_folder_that_holds_only_proc(self):
        shutil.copy(relay(), self.folder)
        script = "mkdir proc && mount --rbind /proc proc && exec ./relay chroot . /relay serve"
        target = self.start(*in_namespaces("--mount"), "sh", "-c", script).await_ready()
        self.assertEqual(self.count_attached(target, 1), [2])
        self.assertNotIn("libichnaea", Path(f"/proc/{target.pid}/maps").read_text())
        size = status_of(target.pid, "VmLib")
        self.assertEqual((self.count_attached(target, 1), status_of(target.pid, "VmLib")), ([3], size))

    def test_children_of_an_attached_process(self):
        target = self.start(relay(), "serve").await_ready()
        recorder = self.attach(target.pid, "-w", "counter")
        for form in (MUSL_STATIC, DYNAMIC):
            target.ask(str(relay(form)))
        recorder.finish(signal.SIGINT)
        self.assertEqual(self.written(), [1, 1])
        self.assert_whole()

    def test_a_static_glibc_has_its_state_back(self):
        target = self.start(STATIC.build("obedient.c")).await_ready()
        before = target.ask("state")
        recorder = self.attach(target.pid, "-w", "counter")
        self.assertIn("rseq=0", target.ask("state"))
        target.ask("thread 3")
        recorder.finish(signal.SIGINT)
        self.assertEqual((self.written(), target.ask("state")), ([1, 2, 3], before))

    def test_a_launched_program_after_its_detach(self):
        recorder = self.start(ICHNAEA, "record", "-o", "first.trace", relay(), "serve").await_ready()
        self.assertIn("already traced", self.record("-p", recorder.subject_pid, status=125).stderr)
        self.ichnaea("control", "detach", "-i", "first.trace")
        self.assertEqual(self.count_attached(recorder, 2), [2, 3])

    def test_nothing_is_pushed_on_the_stacks_of_goroutines(self):
        for flags in ([], ["-ldflags=-linkmode=external"]):
            with self.subTest(flags):
                target = self.start(compile_subject("busy_goroutines.go", *flags),
                                    env={**os.environ, "GOMAXPROCS": "1"}).await_ready()
                self.assertEqual(self.count_attached(target, 2, "main.counter"), [1, 2])
                target.finish()
