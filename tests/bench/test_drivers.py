"""The benchmark's own logic: its rounds, its verdicts and its measure of disk use."""

import contextlib
import io
import os
import sys
import tempfile

from support import ROOT, TestCase, run, skip

sys.path.append(str(ROOT / "bench"))

from benchmarks.costs import Cost, floor_table  # noqa: E402
from benchmarks.figures import Figure  # noqa: E402
from benchmarks.long_recording import MIB, disk_bytes  # noqa: E402
from benchmarks.session import CutShort, Session  # noqa: E402


class Rounds(TestCase):
    def measure(self, store):
        """Gives the session, and the rows for a store with a target of 4 F, where F is 10 ns."""
        session = Session(self.folder, 3, False, ["pkey", "mprotect"])
        with contextlib.redirect_stderr(io.StringIO()):
            found = session.on_each_backend({"floor": lambda: {"ns": 10}},
                                            lambda on: {"store": lambda: {"ns": store(on.backend)}})
        text = floor_table(found, lambda results: [Cost("store", results["store"]["ns"], 4)])
        return session, [line for line in text.splitlines() if line.startswith("| store")]

    def test_backends_take_turns(self):
        order = []
        self.measure(lambda backend: order.append(backend) or 1)
        self.assertEqual(order, ["pkey", "mprotect"] * 3)

    def test_each_backend_is_judged(self):
        _, rows = self.measure({"pkey": 40, "mprotect": 41}.get)
        self.assertEqual(rows, ["| store | pkey | 40.0 | 4.00 | ≤ 4 F: met |",
                                "| store | mprotect | 41.0 | 4.10 | ≤ 4 F: **missed** |"])

    def test_a_failure_stays_in_the_table(self):
        session, rows = self.measure(lambda backend: 20 if backend == "pkey" else self.fail("incomplete"))
        self.assertEqual(rows[1], "| store | mprotect | failed | failed | failed |")
        self.assertEqual(session.failures, ["store (mprotect)"])

    def test_what_cannot_run_is_left_out(self):
        session, rows = self.measure(lambda backend: 20 if backend == "pkey" else skip("not here"))
        self.assertEqual(rows, ["| store | pkey | 20.0 | 2.00 | ≤ 4 F: met |"])
        self.assertEqual(session.failures, [])

    def test_a_run_that_is_cut_short_meets_no_target(self):
        def slow():
            raise CutShort(3)

        seconds = Session(self.folder, 3, False).interleave({"slow": slow})["slow"]["seconds"]
        ratio = seconds / Figure([2, 2, 2])
        self.assertEqual((ratio.text("×"), ratio.at_most(2, "×")), ("over 1.5×", "≤ 2×: **missed**"))


class Measures(TestCase):
    def test_waiting_is_elapsed_time_and_not_processor_time(self):
        result = Session(self.folder, 1, False).execute(["sleep", 1])
        self.assertGreater(result.elapsed, result.seconds + 0.2)

    def test_disk_use_has_unlinked_files_once_and_no_holes(self):
        before = disk_bytes(self.folder, os.getpid())
        with open(self.folder / "named", "wb") as named, tempfile.TemporaryFile(dir=self.folder) as unlinked:
            for file in named, unlinked:
                file.write(os.urandom(2 * MIB))
                file.truncate(100 * MIB)
                os.fsync(file.fileno())
            self.assertAlmostEqual(disk_bytes(self.folder, os.getpid()) - before, 4 * MIB, delta=MIB // 2)


class CommandLine(TestCase):
    def test_a_partial_run_is_not_published(self):
        for options in ["--quick"], ["--rounds", 4], ["--program", "xz"], ["--backend", "mprotect"], ["--no-peers"]:
            with self.subTest(options):
                result = run([ROOT / "bench" / "run", "--write", *options, "timeline"], status=2)
                self.assertIn("--write takes only full runs", result.stderr)
