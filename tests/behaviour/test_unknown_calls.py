"""The verdict on a call whose reads the system call table does not describe."""

import re

from driver import PATCHED, Behaviour, build_subject
from support import BACKENDS, TestCase, accesses, events, info, on_each_backend, run, skip


class UnknownCalls(TestCase):
    def verdicts(self, way, *options):
        """Records with each backend, where the call must still work as natively."""
        subject = build_subject("unknown_call")
        native = run([subject, way]).stdout
        if way != "refused" and native != "0\n":
            skip("the loopback interface does not answer ethtool")
        for backend in BACKENDS:
            traced = self.record("-w", "all.secret", "--backend", backend, *options, "--", subject, way)
            self.assertEqual(traced.stdout, native)
            yield info(self.trace)

    def test_a_call_that_can_reach_an_object_is_named(self):
        for way in "into", "before", "nested", "long":
            with self.subTest(way):
                for facts in self.verdicts(way):
                    self.assertFalse(facts["complete"])
                    self.assertRegex(" ".join(facts["reasons"]), "may be missing.*ioctl request 0x89(46|f0)")

    def test_a_call_that_cannot_leaves_the_trace_complete(self):
        for way in "far", "refused":
            with self.subTest(way):
                for facts in self.verdicts(way):
                    self.assertEqual((facts["complete"], facts["verified"], accesses(self.trace)), (True, True, []))

    def test_writes_alone_are_found_by_comparison(self):
        for facts in self.verdicts("into", "--writes"):
            self.assertEqual((facts["complete"], facts["verified"]), (True, True))
            write, = accesses(self.trace)
            self.assertEqual((write["via"], write["new"]), ("syscall:ioctl", "01"))


@on_each_backend
class AmongThreads(TestCase):
    def setUp(self):
        super().setUp()
        self.behaviour = Behaviour("subjects/unknown_call_among_threads.c")

    def test_a_call_that_returns_at_once_loses_nothing(self):
        self.behaviour.check(PATCHED[self.backend], self.folder)

    def test_a_call_that_blocks_is_exact_with_keys_and_else_named(self):
        self.behaviour.command += ["block"]
        if self.backend == "pkey":
            self.behaviour.check("patched", self.folder)
            return
        self.behaviour.record("mprotect", self.folder)
        facts = info(self.trace)
        self.assertFalse(facts["complete"])
        before, after = events(self.trace, "--kind", "mark")
        named = [reason for reason in facts["reasons"] if "ioctl" in reason]
        self.assertEqual(len(named), 1, facts["reasons"])
        self.assertIn("company", named[0])
        self.assertRegex(named[0], rf"\b{before['tid']}\b")
        interval = re.search(r"from ([\d.]+) s to ([\d.]+) s", named[0])
        self.assertTrue(interval, named[0])
        rounding = 0.01
        moments = [before["time_ns"] / 1e9 - rounding, *map(float, interval.groups()),
                   after["time_ns"] / 1e9 + rounding]
        self.assertEqual(moments, sorted(moments))
