"""When the runtime itself faults, the program goes on untraced and the verdict says why."""

import signal

from driver import build_subject, forbid_core_dumps
from support import ICHNAEA, TestCase, info, on_each_backend, skip

FINISHED = 3
WATCHES = ["-w", "counter", "-w", "text", "-w", "action", "--alloc", "allocate", "--call", "count_call"]
WAYS = [(options, threads) for options in ([], ["--no-patch"]) for threads in (1, 2)]
# The recorder restores the file's size when it meets the cut, and if it does so first, the runtime never faults.
# It does not read a ring while the program runs.
RUNTIME_FAULTS_FIRST = ["--ring", "64M"]


@on_each_backend
class Rescue(TestCase):
    def damage(self, options, *arguments, status=FINISHED):
        self.trace.unlink(missing_ok=True)
        result = self.record(*options, *WATCHES, "--", build_subject("vandal"), *arguments,
                             status=status, preexec_fn=forbid_core_dumps)
        self.assertEqual(result.stdout, "finished\n" if arguments[0] != "crash" else "")
        return result

    def check_reason(self, pattern):
        facts = info(self.trace)
        self.assertFalse(facts["complete"])
        self.assertRegex(" ".join(facts["reasons"]), pattern)
        self.assertNotIn("disk was full", " ".join(facts["reasons"]))

    def test_a_wild_write_over_its_pointers(self):
        for options, threads in WAYS:
            self.damage(options, "pointers", threads)
            self.check_reason("Ichnaea faulted.*may have overwritten Ichnaea's memory")

    def test_an_unmapped_trace(self):
        for options, threads in WAYS:
            self.damage(options, "unmap", threads)
            self.check_reason("unmapped or protected the memory that holds the trace")

    def test_the_program_s_own_crash_is_still_its_own(self):
        self.damage([], "crash", 1, status=128 + signal.SIGILL)
        self.check_reason("cut the trace file short")

    def test_a_signal_that_ends_a_wait_is_still_handled(self):
        self.damage(RUNTIME_FAULTS_FIRST, "wait", 1)
        self.check_reason("Ichnaea faulted.*That part of the trace file is gone")

    def test_a_call_in_two_steps_is_finished(self):
        self.damage(RUNTIME_FAULTS_FIRST, "remap", 1)
        self.check_reason("Ichnaea faulted.*That part of the trace file is gone")

    def test_the_damaged_runtime_is_not_used_again(self):
        result = self.damage(RUNTIME_FAULTS_FIRST, "command", 1,
                             f"! '{ICHNAEA}' record -o again -p $PPID -w counter --duration 1")
        if "ptrace" in result.stderr:
            skip("a child may not attach to its parent here")
        self.assertIn("faulted during an earlier recording", result.stderr)

    def test_a_trace_cut_short(self):
        for options, threads in WAYS:
            self.damage(options, "truncate", threads, 65536)
            self.check_reason("cut the trace file short")

    def test_a_trace_that_has_its_size_back_before_the_runtime_meets_the_cut(self):
        for options, threads in WAYS:
            self.damage(options, "erase", threads)
            self.check_reason("damaged|cut the trace file short")

    def test_an_emptied_trace(self):
        for options, threads in WAYS:
            self.assertIn("the trace is lost", self.damage(options, "truncate", threads, 0, status=125).stderr)
