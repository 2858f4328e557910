"""The verdict on a call whose reads the system call table does not describe."""

from driver import build_subject
from support import BACKENDS, TestCase, accesses, info, run, skip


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
