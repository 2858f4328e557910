"""A sealed trace needs nothing else, and sealing never harms the original."""

import os
import resource
import shutil
import signal
import struct

from support import ICHNAEA, RUNTIME, SUBJECTS, INCLUDE, accesses, compile_subject, events, functions, info, run
from support.recordings import ReadingTest

FORK_RECORD_HEAD = 0x306  # type 6, three words long, with no stack
READINGS = [["log", "--stacks"], ["log", "--json"], ["report"], ["show", "job"], ["check", "--learn"],
            ["export", "--format", "html", "-o", "-"]]


class Sealing(ReadingTest):
    def build(self, *flags):
        shutil.copy2(SUBJECTS / "story.c", self.folder)
        run(["gcc", "-g", f"-I{INCLUDE}", *flags, "story.c", "-o", "story"], cwd=self.folder)

    def preload_own_build(self, *flags):
        self.build(*flags)
        run(["./story", "registered", "3"], cwd=self.folder, env={"LD_PRELOAD": str(RUNTIME)})

    def readings(self):
        return [(result.stdout, result.stderr) for result in (self.ichnaea(*command) for command in READINGS)]

    def test_it_reads_the_same_without_the_program_and_its_source(self):
        self.preload_own_build()
        before = self.readings()
        self.assertIn("handler NULL -> on_timeout", before[0][0])
        self.assertIn("job.delta = -3;", before[-1][0])
        self.assertFalse(info(self.trace)["sealed"])
        self.assertEqual(self.answer("seal"), {"sealed": True, "events": len(events(self.trace))})
        for name in ("story", "story.c"):
            (self.folder / name).unlink()
        self.assertEqual(self.readings(), before)
        self.assertEqual((info(self.trace)["sealed"], self.trace.stat().st_mode & 0o777), (True, 0o600))

    def test_record_seals_and_sealing_again_changes_nothing(self):
        self.build()
        self.record("./story", "registered", "3")
        before, contents = self.readings(), self.trace.read_bytes()
        self.build("-O2")
        self.ichnaea("seal")
        self.assertEqual((self.readings(), self.trace.read_bytes()), (before, contents))

    def test_an_unsealed_trace_warns_of_another_build_and_names_nothing(self):
        for flags in ([], ["-Wl,--build-id=none"]):
            with self.subTest(flags):
                self.preload_own_build(*flags)
                self.assertEqual(functions(accesses(self.trace)[0])[0], "assign")
                self.build("-O2", *flags)
                self.assertRegex(self.ichnaea("log").stderr, "warning: .*story has changed")
                frame = accesses(self.trace)[0]["stack"][0]
                self.assertEqual(set(frame), {"module", "offset"})
                (self.folder / "story").unlink()
                self.assertRegex(self.ichnaea("log").stderr, "warning: .*story is missing")

    def test_an_interruption_at_any_write_loses_nothing(self):
        killer = compile_subject("killed_at_write.c", "-shared", "-fPIC", name="killer.so")
        for number in (signal.SIGKILL, signal.SIGINT):
            self.preload("story.c", "registered", 3000)
            before, interruptions = events(self.trace), 0
            while not info(self.trace)["sealed"]:
                interruptions += 1
                self.ichnaea("seal", status=None, env={"LD_PRELOAD": str(killer), "SIGNAL": str(int(number)),
                                                       "AT_WRITE": str(3 * interruptions)})
                self.assertEqual(info(self.trace)["events"], len(before))
                self.assertEqual(set(os.listdir(self.folder)) - {"ichnaea.trace.old"}, {"ichnaea.trace"})
            self.assertGreater(interruptions, 3)
            self.assertEqual(events(self.trace), before)

    def test_no_room_loses_nothing(self):
        self.preload("story.c", "registered", 3000)
        before = events(self.trace)
        result = self.ichnaea("seal", status=2,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertIn("unharmed", result.stderr)
        self.assertEqual((events(self.trace), os.listdir(self.folder)), (before, ["ichnaea.trace"]))

    def test_a_fork_that_a_signal_delays_is_logged_once(self):
        """The record of a fork that has no child would cost `record` the sealing that it does in the background."""
        self.preload("interrupted_forks.c", 300)
        words = struct.iter_unpack("<Q", self.raw_contents())
        self.assertEqual(sum(word == FORK_RECORD_HEAD for word, in words), 300)

    def test_a_running_trace_is_read_but_not_sealed(self):
        script = '"$1" registered 3 && "$0" log >log && "$0" info --json >info; "$0" seal'
        result = self.record("sh", "-c", script, ICHNAEA, compile_subject("story.c", "-O0"), status=2)
        self.assertIn("still being written", result.stderr)
        self.assertIn("hits 2 -> 3", (self.folder / "log").read_text())
        self.assertIn('"running":true', (self.folder / "info").read_text())

    def test_after_record_was_killed(self):
        self.record("sh", "-c", '"$0" registered 3; kill -KILL $PPID', compile_subject("story.c", "-O0"), status=137)
        self.assertIn("hits 2 -> 3", self.ichnaea("log").stdout)
        self.ichnaea("seal")
        self.assertEqual([info(self.trace)[key] for key in ("sealed", "complete")], [True, True])

    def test_sealing_while_it_runs_changes_nothing(self):
        # The link keeps the raw trace, which reading replays in one go.
        script = 'ln ichnaea.trace raw; for i in 1 2 3; do sleep 0.1; "$0" registered 500 & "$1"; wait; done'
        self.record("-w", "pair", "sh", "-c", script, compile_subject("story.c", "-O0"), compile_subject("copies.c"))
        sealed, raw = ([{**event, "time_ns": 0} for event in events(trace)]
                       for trace in (self.trace, self.folder / "raw"))
        self.assertGreater(len(sealed), 3000)
        self.assertEqual(sealed, raw)
        self.assertEqual(*({**info(trace), "sealed": True, "duration_ns": 0}
                           for trace in (self.trace, self.folder / "raw")))

    def test_an_event_takes_at_most_eight_bytes(self):
        self.record_subject("story.c", "-w", "hits", arguments=[10000])
        self.assertLessEqual(self.trace.stat().st_size, 8 * info(self.trace)["events"])
