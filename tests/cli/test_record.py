"""`record` starts the program as a shell would, looks after the trace file, and reports how things ended."""

import contextlib
import json
import os
import resource
import shutil
import signal
import socket
import struct
import subprocess
import threading
import time
from pathlib import Path

from support import ICHNAEA, RUNTIME, TestCase, accesses, compile_subject, has_pkeys, info, run, skip, value
from support.process import TIMEOUT

NOBODY = 65534


def lingering(*flags):
    return compile_subject("lingering.c", *flags)


def need_root():
    if os.geteuid() != 0:
        skip("needs root")


class Launching(TestCase):
    def script(self, name, text):
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o755)
        return path

    def test_exit_statuses(self):
        (self.folder / "plain").write_text("")
        self.record("sh", "-c", "exit 7", status=7)
        self.record("sh", "-c", "kill -KILL $$", status=137)
        self.record("./plain", status=126)
        self.record(self.folder, status=126)
        self.record("no-such-program", status=127)
        self.record(self.script("orphan", "#!/no/such/shell\n"), status=127)
        self.record(self.script("bare", "exit $1\n"), "9", status=9)

    def test_the_program_inherits_what_it_would_natively(self):
        def prepare():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            os.close(0)

        options = {"preexec_fn": prepare, "env": {"LD_PRELOAD": "libm.so.6"}, "cwd": self.folder}
        for command in (["env"], ["env", "--list-signal-handling", "true"], ["readlink", "/proc/self/fd/0"]):
            with self.subTest(command):
                native = run(command, status=None, **options)
                traced = self.record("-q", "--backend", "mprotect", *command, status=native.returncode, **options)
                self.assertEqual((traced.stdout, traced.stderr), (native.stdout, native.stderr))

    def test_programs_that_cannot_be_traced(self):
        narrow = self.folder / "narrow"
        narrow.write_bytes(struct.pack("<4s3B9xHHI", b"\x7fELF", 1, 1, 1, 2, 3, 1).ljust(52, b"\0"))
        narrow.chmod(0o755)
        for program, phrase in [(self.script("script", f"#!{narrow}\n"), "its interpreter"), (narrow, "32-bit")]:
            with self.subTest(phrase):
                self.assertIn(phrase, self.record(program, status=125).stderr)
                self.assertFalse(self.trace.exists())

    def test_a_program_that_changes_privileges(self):
        need_root()
        if os.statvfs(self.folder).f_flag & os.ST_NOSUID or "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
            skip("setuid has no effect here")
        program = Path(shutil.copy(lingering(), self.folder))
        os.chown(program, NOBODY, NOBODY)
        for mode, phrase in [(0o4755, "setuid"), (0o2755, "setgid")]:
            program.chmod(mode)
            self.assertIn(phrase, self.record(program, status=125).stderr)

    def test_a_runtime_that_never_starts(self):
        library = compile_subject("named_plugin.c", "-shared", "-fPIC", "-Wl,-soname,libgone.so", name="libgone.so")
        result = self.record(lingering("-Wl,--no-as-needed", library), "steps", status=125)
        self.assertIn("never started", result.stderr)
        self.assertFalse(info(self.trace)["complete"])

    def test_bad_options(self):
        for *arguments, phrase in [("--depth", "0", "1 to 256"), ("--ring", "lots", "such as 64K"),
                                   ("--max-size", "-1", "such as 64K"), ("--backend", "fast", "auto|pkey|mprotect"),
                                   ("--alloc-size", "9:3", "smaller size first"), ("--alloc-size", "8", "--alloc SITE"),
                                   ("--debug-dir", "absent", "not a folder"), ("--wach", "no option '--wach'"),
                                   ("-o", "absent/trace", "cannot create"), ("-o", "/dev/null", "not a regular file")]:
            with self.subTest(arguments):
                self.assertIn(phrase, self.record(*arguments, "true", status=125).stderr)
        self.assertIn("name the program", self.record("-w", "x", status=125).stderr)

    def test_the_backend_follows_the_machine(self):
        self.assertNotRegex(self.record("true").stderr, "protection keys|mprotect")
        self.assertEqual(info(self.trace)["backend"], "pkey" if has_pkeys() else "mprotect")
        self.record("--backend", "pkey", "true", status=0 if has_pkeys() else 125)

    def test_installed_under_an_awkward_private_path(self):
        prefix = self.folder / "my tools: new"
        for source, folder in [(ICHNAEA, prefix / "bin"), (RUNTIME, prefix / "lib/ichnaea")]:
            folder.mkdir(parents=True)
            shutil.copy(source, folder)
        run([prefix / "bin/ichnaea", "record", "-w", "step", "sh", "-c", f"{lingering()} steps"], input="a\n",
            cwd=self.folder)
        self.assertEqual(len(accesses(self.trace)), 1)

    def test_a_descendant_that_changes_user(self):
        need_root()
        if not shutil.which("setpriv"):
            skip("setpriv is not installed")
        self.folder.chmod(0o711)
        self.record("-w", "step", "setpriv", f"--reuid={NOBODY}", shutil.copy(lingering(), self.folder), "steps",
                    input="a\n")
        self.assertEqual(len(accesses(self.trace)), 1)

    def test_the_summary(self):
        said = self.record("-w", "step", "-w", "received", "-o", "my trace", lingering(), "steps", input="a\n").stderr
        self.assertRegex(said, r"step.* 1 write")
        self.assertRegex(said, r"received.* watched, never touched")
        self.assertIn("ichnaea log -i 'my trace'", said)


class TraceFile(TestCase):
    def test_it_is_private_and_keeps_its_predecessor(self):
        for _ in range(3):
            before = self.folder_contents()
            self.record("true", umask=0)
        after = self.folder_contents()
        self.assertEqual(sorted(after), ["ichnaea.trace", "ichnaea.trace.old"])
        self.assertEqual(after["ichnaea.trace.old"], before["ichnaea.trace"])
        self.assertEqual(self.trace.stat().st_mode & 0o777, 0o600)

    def test_a_failed_start_loses_nothing(self):
        self.record("true")
        self.record("true")
        junk = self.folder / "junk"
        junk.write_bytes(b"\0\1\2\3")
        junk.chmod(0o755)
        before = self.folder_contents()
        for arguments, status in [(["-w", "a[", "true"], 125), (["absent"], 127), ([junk], 126)]:
            self.record(*arguments, status=status)
            self.assertEqual(self.folder_contents(), before)

    def test_other_files_are_never_replaced(self):
        self.record("true")
        for name in ("ichnaea.trace.old", "ichnaea.trace"):
            (self.folder / name).write_text("my notes")
            before = self.folder_contents()
            self.assertIn("is not a trace", self.record("true", status=125).stderr)
            self.assertEqual(self.folder_contents(), before)

    def test_a_file_size_limit(self):
        def limited(size):
            return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}

        self.assertIn("ulimit -f", self.record("true", status=125, **limited(4096)).stderr)
        self.record("-w", "step", lingering(), "steps", input="a\n", **limited(1 << 20))
        self.assertEqual(len(accesses(self.trace)), 1)


class WhileRunning(TestCase):
    def start(self, *arguments):
        """The recorder, in a process group of its own that is killed if the test hangs or fails."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        recorder = self.enterContext(subprocess.Popen([ICHNAEA, "record", "-w", "step", *arguments], cwd=self.folder,
                                                      text=True, bufsize=1, start_new_session=True, **pipes))

        def stop():
            if recorder.poll() is None:
                recorder.terminate()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    recorder.wait(2)
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(recorder.pid, signal.SIGKILL)

        watchdog = threading.Timer(TIMEOUT, stop)
        watchdog.start()
        self.addCleanup(stop)
        self.addCleanup(watchdog.cancel)
        return recorder

    def await_line(self, stream, phrase):
        self.assertTrue(any(phrase in line for line in stream), f"it never said '{phrase}'")

    def take_step(self, recorder):
        print("step", file=recorder.stdin)
        self.await_line(recorder.stdout, "step")

    def finish(self, recorder, status=0):
        recorder.stdin.close()
        self.assertEqual(recorder.wait(), status)
        return [value(event["new"]) for event in accesses(self.trace)]

    def test_a_signal_reaches_the_program_once(self):
        for send, number in [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)]:
            for mode, status in [([], 0), (["daemon"], 3)]:
                with self.subTest(send=send.__name__, mode=mode):
                    recorder = self.start(lingering(), "signals", *mode)
                    self.await_line(recorder.stdout, "ready")
                    send(recorder.pid, number)
                    self.assertEqual(self.finish(recorder, status), [1])

    def test_daemons_are_waited_for(self):
        recorder = self.start(lingering(), "deaf")
        self.await_line(recorder.stderr, "waiting for the daemons")
        self.take_step(recorder)
        self.assertEqual(self.finish(recorder, 3), [1])

    def test_a_second_interrupt_leaves_the_daemons_running(self):
        recorder = self.start(lingering(), "deaf")
        self.await_line(recorder.stderr, "waiting for the daemons")
        while recorder.poll() is None:
            recorder.send_signal(signal.SIGINT)
            time.sleep(0.05)
        self.take_step(recorder)
        self.assertEqual(self.finish(recorder, 3), [])
        self.assertFalse(info(self.trace)["complete"])

    def test_pausing_and_resuming(self):
        recorder = self.start("--paused", lingering(), "steps")
        for command in ("resume", "pause", "resume"):
            self.take_step(recorder)
            self.assertEqual(json.loads(self.ichnaea("control", command, "--json").stdout)["obeyed"], 1)
        self.take_step(recorder)
        self.assertEqual(self.finish(recorder), [2, 4])
        self.assertIn("has ended", self.ichnaea("control", "pause", status=2).stderr)

    def test_live_events_come_while_it_runs(self):
        recorder = self.start("--live", lingering(), "steps")
        self.take_step(recorder)
        self.await_line(recorder.stderr, "write")
        self.assertEqual(self.finish(recorder), [1])

    def test_a_running_trace_is_not_taken_over(self):
        recorder = self.start(lingering(), "steps")
        self.take_step(recorder)
        self.assertIn("still being recorded", self.record("true", status=125).stderr)
        self.assertEqual(self.finish(recorder), [1])

    def test_the_descriptor_goes_only_to_who_knows_the_secret(self):
        recorder = self.start(lingering(), "steps")
        self.take_step(recorder)
        with open(self.trace, "rb") as trace:
            token, secret = struct.unpack_from("<QQ", trace.read(120), 104)
        for offer, descriptors in [(secret ^ 1, 0), (secret, 1)]:
            with socket.socket(socket.AF_UNIX) as client:
                client.connect(f"\0ichnaea-{token:016x}")
                client.send(struct.pack("<Q", offer))
                received = socket.recv_fds(client, 1, 1)[1]
            self.assertEqual(len(received), descriptors)
            for descriptor in received:
                os.close(descriptor)
