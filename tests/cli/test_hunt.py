"""`hunt` repeats a run faithfully, says why there is nothing to hunt, and leaves nothing behind."""

import json
import os
import pty
import re
import resource
import signal
import subprocess
from collections import namedtuple
from pathlib import Path

from support import ICHNAEA, compile_subject, events, info, run, skip
from support.running import LiveTest, wait_until
from support.subjects import marked_as_packed

Run = namedtuple("Run", "size sum input pid word address core")


class Hunt(LiveTest):
    def setUp(self):
        super().setUp()
        self.program = compile_subject("repeated.c")

    def hunt(self, *arguments, options=(), status=1, **keywords):
        return self.ichnaea("hunt", *options, "--", self.program, *arguments, status=status, **keywords)

    def runs(self):
        path = self.folder / "runs"
        return [Run(*line.split()) for line in path.read_text().splitlines()] if path.exists() else []

    def assert_nothing_is_left(self, *files):
        self.assertEqual([one.pid for one in self.runs() if Path(f"/proc/{one.pid}").exists()], [])
        self.assertEqual({path.name for path in self.folder.iterdir()} - {"runs"}, set(files))


class Repeating(Hunt):
    def assert_each_run_reads(self, data, most=10 ** 9, state="open", **keywords):
        self.hunt("pass", most, options=["--runs", 3], **keywords)
        self.assertEqual([(int(one.size), int(one.sum), one.input) for one in self.runs()],
                         [(len(data), sum(data), state)] * 3)

    def test_a_file_from_where_it_stood(self):
        (self.folder / "input").write_text("skip:request")
        with open(self.folder / "input", "rb", buffering=0) as file:
            file.seek(5)
            self.assert_each_run_reads(b"request", stdin=file)

    def test_a_pipe_that_is_larger_than_its_buffer(self):
        text = "0123456789\n" * 300000
        self.assert_each_run_reads(text.encode(), input=text)

    def test_a_pipe_that_never_ends(self):
        writer = self.start("yes")
        self.assert_each_run_reads(b"y\n" * 1500000, most=3000000, stdin=writer.stdout)

    def test_a_pipe_that_stays_silent(self):
        self.assert_each_run_reads(b"", most=0, stdin=self.start("cat").stdout)

    def test_a_pipe_that_is_not_read(self):
        self.assert_each_run_reads(b"", most=0, input="x" * 3000000)

    def test_the_null_device(self):
        self.assert_each_run_reads(b"", stdin=subprocess.DEVNULL)

    def test_closed_input(self):
        self.assert_each_run_reads(b"", state="closed", stdin=None, preexec_fn=lambda: os.close(0))

    def test_a_pipe_among_the_arguments_gets_a_warning(self):
        os.mkfifo(self.folder / "fifo")
        said = self.hunt("pass", 0, "fifo", "/dev/stdin", options=["--runs", 1]).stderr
        self.assertEqual(re.findall(r"warning: (\S+) is a pipe", said), ["fifo"])

    def test_the_environment_and_the_addresses(self):
        self.hunt("pass", options=["--runs", 2], env={"WORD": "same"})
        first, second = self.runs()
        self.assertEqual((first.word, second.word), ("same", "same"))
        if run(["setarch", "--addr-no-randomize", "true"], status=None).returncode != 0:
            skip("address randomisation cannot be turned off here")
        self.assertEqual(first.address, second.address)

    def test_it_says_when_addresses_stay_random(self):
        launcher = compile_subject("forbids_call.c", "-DCALL=SYS_personality", "-DARGUMENT=ADDR_NO_RANDOMIZE")
        said = run([launcher, ICHNAEA, "hunt", self.program, "crash"], cwd=self.folder).stderr
        self.assertIn("address randomisation cannot be turned off", said)

    def test_it_warns_first_and_keeps_its_output_apart(self):
        result = self.hunt("crash", options=["--json"], status=0)
        self.assertRegex(result.stderr, r"^ichnaea: .* will run several times.*\n(.*randomisation.*\n)?ready \d+\n")
        answer = json.loads(result.stdout)
        self.assertEqual((answer["failure"], answer["runs"]), ("SIGSEGV", len(self.runs())))

    def test_a_seldom_failure_is_retried(self):
        for how, runs in [("seldom", 10), ("lucky", 9)]:
            with self.subTest(how):
                (self.folder / "runs").unlink(missing_ok=True)
                answer = json.loads(self.hunt(how, options=["--json"], status=0).stdout)
                self.assertEqual((answer["cause"], answer["runs"], len(self.runs())), ("overwritten", runs, runs))

    def test_a_later_limit_replaces_an_earlier_one(self):
        self.assertIn("'3' replaces '2'", self.hunt("pass", options=["--runs", 2, "--runs", 3]).stderr)
        self.assertEqual(len(self.runs()), 3)

    def test_runs_is_a_limit(self):
        for runs, failure in [(4, None), (5, "SIGSEGV")]:
            with self.subTest(runs):
                (self.folder / "runs").unlink(missing_ok=True)
                answer = json.loads(self.hunt("seldom", options=["--json", "--runs", runs]).stdout)
                self.assertEqual((answer["failure"], answer["found"], answer["runs"], len(self.runs())),
                                 (failure, False, runs, runs))

    def test_a_crash_behind_a_script_that_hides_it(self):
        result = self.ichnaea("hunt", "--", "sh", "-c", '"$0" crash; true', self.program)
        self.assertRegex(result.stdout, r"\(repeated\) died of SIGSEGV in crash repeated\.c")

    def test_a_worker_whose_parent_stays(self):
        result = self.ichnaea("hunt", "--runs", 1, compile_subject("failures.c"), "worker", status=1)
        self.assertRegex(result.stdout, r"died of SIGSEGV in load failures\.c")
        self.assertEqual([process for process in info(self.trace)["processes"]
                          if Path(f"/proc/{process['pid']}").exists()], [])

    def test_a_crash_that_the_program_catches(self):
        for how in ("caught_exit", "caught_raise", "caught_abort"):
            with self.subTest(how):
                answer = json.loads(self.ichnaea("hunt", "--json", compile_subject("failures.c"), how, 0).stdout)
                self.assertEqual((answer["failure"], answer["cause"]), ("SIGSEGV", "overwritten"))

    def test_no_core_is_dumped(self):
        most = resource.getrlimit(resource.RLIMIT_CORE)[1]
        self.hunt("crash", status=0, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (most, most)))
        self.assertLessEqual({one.core for one in self.runs()}, {"0", "1"})
        self.assert_nothing_is_left("ichnaea.trace")


class Describing(Hunt):
    def test_what_the_program_was_doing(self):
        program = compile_subject("failures.c", "-fstack-protector-strong")
        deeds = {"load": "reading {8}", "store": "writing to {8}", "call": "calling {0}", "jump": "jumping to {0}",
                 "tail_call": "jumping to {0}", "leave": "returning to {0}"}
        cases = [(how, bad, deed.replace("{0}", hex(bad)).replace("{8}", hex(bad + 8)))
                 for how, deed in deeds.items() for bad in (0x1230, 0x4141414141414141)]
        cases += [("divide", 0, "dividing by zero"), ("recurse", 0, "overflowing its stack"),
                  ("smash", 0, "stack smashing detected"), ("free_twice", 0, "double free")]
        for how, bad, deed in cases:
            with self.subTest(how=how, bad=bad):
                said = self.ichnaea("hunt", "--runs", 1, program, how, f"{bad:x}", status=None).stdout
                self.assertIn(deed, said.splitlines()[0])


class NoCrash(Hunt):
    def test_a_program_that_succeeds(self):
        said = self.hunt("pass").stdout
        self.assertIn("did not fail: it exited with status 0", said)
        self.assertIn(f"ichnaea record --misuse -- {self.program} pass\n", said)
        self.assert_nothing_is_left("ichnaea.trace")

    def test_an_error_status(self):
        said = self.hunt("error", 1, options=["--runs", 2], stdin=subprocess.DEVNULL).stdout
        self.assertIn("only exited with status 3", said)
        self.assertNotIn("terminal", said)
        self.assertEqual(json.loads(self.hunt("error", options=["--json", "--runs", 2]).stdout),
                         {"failure": None, "runs": 2, "found": False, "ended": "exited", "status": 3})

    def test_a_signal_that_is_no_crash(self):
        result = self.ichnaea("hunt", "--runs", 1, "sh", "-c", "kill $$", status=1)
        self.assertIn("killed by SIGTERM", result.stdout)

    def test_a_hang_with_a_daemon(self):
        self.assertIn("seems to hang", self.hunt("daemon", options=["--timeout", 2]).stdout)
        self.assert_nothing_is_left("ichnaea.trace")

    def test_a_wait_for_input(self):
        said = self.hunt("crash", 1, options=["--timeout", 0.3], stdin=self.start("cat").stdout).stdout
        self.assertRegex(said, "(?s)seems to hang.*standard input has not ended")

    def test_a_program_that_needs_a_terminal(self):
        outside, inside = pty.openpty()
        self.addCleanup(os.close, outside)
        self.addCleanup(os.close, inside)
        for how in ("isatty", "tty"):
            for stdin in (inside, subprocess.DEVNULL):
                with self.subTest(how=how, stdin=stdin):
                    self.assertIn("may need a terminal", self.hunt(how, stdin=stdin).stdout)


class Interrupting(Hunt):
    def start_second_run(self):
        hunt = self.start(ICHNAEA, "hunt", "--json", "--", self.program, "once", stdin=subprocess.DEVNULL)
        hunt.await_message("ready")
        hunt.await_message("ready")
        return hunt

    def test_ctrl_c_keeps_the_last_trace(self):
        hunt = self.start_second_run()
        os.killpg(hunt.pid, signal.SIGINT)
        answer = json.loads(hunt.stdout.read())
        hunt.finish(status=1)
        self.assertEqual((answer["failure"], answer["found"], len(self.runs())), ("SIGSEGV", False, 2))
        self.assertEqual([event["name"] for event in events(self.trace, "--kind", "signal")], ["SIGSEGV"])
        self.assert_nothing_is_left("ichnaea.trace")

    def test_ctrl_c_in_the_first_run(self):
        hunt = self.start(ICHNAEA, "hunt", "--", self.program, "daemon", stdin=subprocess.DEVNULL)
        hunt.await_message("ready")
        os.killpg(hunt.pid, signal.SIGINT)
        self.assertIn(b"interrupted", hunt.stdout.read())
        hunt.finish(status=1)
        self.assertEqual(len(info(self.trace)["processes"]), 2)
        self.assert_nothing_is_left("ichnaea.trace")

    def test_the_run_ends_when_the_hunt_is_killed(self):
        self.start_second_run().finish(signal.SIGKILL, -signal.SIGKILL)
        wait_until(lambda: not Path(f"/proc/{self.runs()[1].pid}").exists(), "the program is gone")
        wait_until(lambda: not list(self.folder.glob(".*")), "the unfinished trace is gone")
        self.assert_nothing_is_left("ichnaea.trace")


class Refusing(Hunt):
    def assert_refused(self, arguments, message):
        result = self.ichnaea("hunt", *arguments, status=2)
        self.assertRegex(result.stderr, message)
        self.assertEqual((result.stdout, self.runs()), ("", []))
        self.assertNotIn("several times", result.stderr)

    def test_programs(self):
        self.assert_refused([], "name the program")
        self.assert_refused(["./absent"], "absent")
        self.assert_refused([marked_as_packed(compile_subject("repeated.c", "-static"), self.folder), "crash"], "UPX")
        (self.folder / "packed-repeated").unlink()
        self.assert_nothing_is_left()

    def test_a_packed_program_behind_a_wrapper(self):
        packed = marked_as_packed(compile_subject("repeated.c", "-static"), self.folder)
        result = self.ichnaea("hunt", "env", packed, "crash", status=2)
        self.assertRegex(result.stderr, "(?s)could not be traced: it is packed.*nothing to follow")

    def test_options(self):
        for runs in ("0", "-1", "many", "3x", "99999999999999999999"):
            self.assert_refused(["--runs", runs, self.program, "crash"], "--runs takes a number from 1")
        self.assert_refused(["--runs", "", self.program, "crash"], "--runs was given an empty N")
        self.assert_refused(["--timeout", "soon", self.program, "crash"], "--timeout takes")
        self.assert_refused(["--runs"], "--runs")
        self.assert_refused(["-w", "target", self.program, "crash"], "-w")
        self.assert_nothing_is_left()

    def test_outputs(self):
        (self.folder / "notes").write_text("precious")
        for output, message in [("notes", "is not a trace"), (".", "not a regular file"), ("-", "stream"),
                                ("absent/trace", "No such file"), ("/dev/null", "not a regular file")]:
            self.assert_refused(["-o", output, self.program, "crash"], message)
        self.assertEqual((self.folder / "notes").read_text(), "precious")
        self.assert_nothing_is_left("notes")

    def test_an_earlier_trace_is_kept(self):
        self.record("-w", "target", "-o", "out", self.program, "pass")
        earlier = (self.folder / "out").read_bytes()
        self.hunt("crash", options=["-o", "out"], status=0)
        self.assertEqual((self.folder / "out.old").read_bytes(), earlier)
        self.assert_nothing_is_left("out", "out.old")
