"""A correct program gets no finding for want of a part of its trace, and `races` says what it did not cover."""

from support import ICHNAEA, compile_subject
from support.races import RaceTest, causes
from support.running import AttachTest, LiveTest


class GapTest(RaceTest):
    def assert_silent(self, limit):
        answer = self.answer()
        self.assertEqual(answer["races"], [])
        self.assertGreater(answer["accesses"], 1)
        self.assertRegex(" ".join(answer["limits"]), limit)


class Gaps(GapTest):
    def test_a_ring(self):
        self.run_subject("gaps.c", "--locks -w total --ring 256K", "busy")
        self.assert_silent("incomplete.*records may be missing")

    def test_a_ring_still_shows_a_race_in_what_it_kept(self):
        self.run_subject("crowd.c", "--locks -w total --ring 1M", 2, 10000, "race")
        race, = self.races()
        self.assertIn("incomplete", causes(race))

    def test_the_size_limit(self):
        self.run_subject("gaps.c", "--locks -w total --max-size 1M", "busy")
        self.assert_silent("incomplete")

    def test_a_pause(self):
        self.run_subject("gaps.c", "--locks -w total", "pause")
        self.assert_silent("pause")

    def test_a_file_that_is_cut_or_damaged(self):
        self.run_subject("gaps.c", "--locks -w total", "busy")
        whole = self.trace.read_bytes()
        for at in (len(whole) * tenths // 10 for tenths in (4, 6, 8)):
            for contents in (whole[:at], whole[:at] + bytes(40) + whole[at + 40:]):
                self.trace.write_bytes(contents)
                self.assert_silent("incomplete")

    def test_options_that_leave_accesses_out(self):
        self.run_subject("pairs.c", "--locks --writes -w account", "locks")
        self.assertIn("writes", causes(self.races()[0]))
        self.run_subject("gaps.c", "--locks --writes -w total", "busy")
        self.assert_silent("no reads")

    def test_what_has_no_events_is_an_error(self):
        self.assertIn("ichnaea.trace", self.ichnaea("races", status=2).stderr)
        self.run_subject("pairs.c", "--count -w account", "locks")
        self.assertIn("--count", self.ichnaea("races", status=2).stderr)


class Running(GapTest, LiveTest):
    def test_a_trace_that_is_still_being_written(self):
        recorder = self.start(ICHNAEA, "record", "--locks", "-w", "total", "--", compile_subject("races/gaps.c"),
                              "running").await_ready()
        self.assert_silent("still being written")
        recorder.finish()


class Attached(GapTest, AttachTest):
    def test_a_lock_that_was_already_held(self):
        target = self.start_subject("races/gaps.c", "attach")
        recorder = self.attach(target.pid, "--locks", "-w", "total")
        target.finish()
        recorder.finish()
        self.assert_silent("attached")
