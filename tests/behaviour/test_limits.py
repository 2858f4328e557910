"""Counting, secrecy, and what happens when a trace or an event has no more room."""

import resource

from driver import PATCHED, Behaviour, build_subject
from support import ICHNAEA, TestCase, accesses, events, info, on_each_backend, run, skip, value

MEBIBYTE = 1 << 20
WRITES = 60000


@on_each_backend
class Modes(TestCase):
    def test_count_keeps_totals_and_no_events(self):
        self.record("-w", "counter", "--count", "--", build_subject("writer"), 3000)
        facts = info(self.trace)
        counter, = facts["objects"]
        self.assertEqual((counter["reads"], counter["writes"], counter["updates"]), (1000, 3000, 0))
        self.assertEqual((facts["complete"], facts["verified"]), (True, False))
        self.assertEqual(accesses(self.trace), [])

    def test_count_includes_the_kernel_and_children(self):
        for name, spec, expected in (("kernel_read_and_write.c", "buffer", (12, 24)),
                                     ("fork_has_own_history.c", "counter", (0, 24))):
            self.record("-w", spec, "--count", "--", *Behaviour(name).command)
            found = info(self.trace)["objects"]
            self.assertEqual((sum(row["reads"] for row in found), sum(row["writes"] for row in found)), expected)

    def test_no_values_leaves_none_in_the_file(self):
        secret = (0x5ec2e75ec2e75ec2).to_bytes(8, "little")
        program, = Behaviour("no_values.c").command
        # The shell copies the trace before it is sealed and compressed.
        script = ["sh", "-c", '"$0" && head -c 4000000 ichnaea.trace >raw', program]
        self.record("-w", "secret", "--", *script)
        self.assertIn(secret, (self.folder / "raw").read_bytes())
        self.record("-w", "secret", "--no-values", "--", *script)
        self.assertNotIn(secret, (self.folder / "raw").read_bytes())

    def test_trace_is_private(self):
        Behaviour("never_touched.c").record(PATCHED[self.backend], self.folder)
        self.assertEqual(self.trace.stat().st_mode & 0o777, 0o600)


@on_each_backend
class NoRoom(TestCase):
    def check_stopped_early(self, result, trace, reason):
        self.assertEqual(result.stdout, "finished\n")
        facts = info(trace)
        self.assertFalse(facts["complete"])
        self.assertRegex(" ".join(facts["reasons"]), reason)
        kept = accesses(trace)
        self.assertGreater(len(kept), 100)
        # The object's end may be among the events that found no room.
        self.assertIn(len(kept) + facts["lost"] - (WRITES + WRITES // 3), (0, 1))
        written = [value(event["new"]) for event in kept if event["kind"] == "write"]
        self.assertEqual(written, [i * 0x9e3779b97f4a7c15 % 2**64 for i in range(1, len(written) + 1)])
        self.assertEqual(events(trace, "--kind", "unseen"), [])

    def arguments(self, *options):
        return ["-w", "counter", "--depth", 1, *options, "--", build_subject("writer"), WRITES]

    def test_max_size(self):
        self.check_stopped_early(self.record(*self.arguments("--max-size", "1M")), self.trace, "max-size")
        self.assertLessEqual(self.trace.stat().st_size, MEBIBYTE)

    def test_file_size_limit(self):
        result = self.record(*self.arguments(),
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (MEBIBYTE, MEBIBYTE)))
        self.check_stopped_early(result, self.trace, "(?i)size")

    def test_full_disk(self):
        private = ["unshare", "--map-root-user", "--mount"]
        (self.folder / "disk").mkdir()
        mount = "mount -t tmpfs -o size=1m none disk"
        if run([*private, "sh", "-c", mount], status=None, cwd=self.folder).returncode != 0:
            skip("cannot mount a small file system")
        result = run([*private, "sh", "-c", f'{mount} && "$@" && cp disk/trace ichnaea.trace', "sh", ICHNAEA, "record",
                      *self.backend_options, *self.arguments("-o", "disk/trace")], cwd=self.folder)
        self.check_stopped_early(result, self.trace, "(?i)disk|space")


@on_each_backend
class LargeObjects(TestCase):
    def fill(self, size, filled):
        self.record("--", build_subject("large_object"), size, filled)
        event, = accesses(self.trace)
        self.assertEqual((event["offset"], event["size"], event["via"]), (0, filled, "syscall:read"))
        return event, info(self.trace)

    def test_the_stated_limits_are_kept_whole(self):
        event, facts = self.fill(16 * MEBIBYTE, MEBIBYTE)
        self.assertTrue(event["old"] == "01" * MEBIBYTE and event["new"] == "00" * MEBIBYTE)
        self.assertNotIn("truncated", event)
        self.assertEqual((facts["complete"], facts["verified"]), (True, True))

    def test_a_larger_event_is_marked_and_blames_nobody(self):
        event, facts = self.fill(4 * MEBIBYTE, 3 * MEBIBYTE)
        self.assertIs(event["truncated"], True)
        self.assertFalse(facts["verified"])
        self.assertEqual(events(self.trace, "--kind", "unseen"), [])

    def test_a_larger_object_is_not_verified(self):
        _, facts = self.fill(20 * MEBIBYTE, 4096)
        self.assertFalse(facts["verified"])
        self.assertEqual(events(self.trace, "--kind", "unseen"), [])
