"""--ring, --live, pausing, and reading a trace while it is being written."""

import json
import re
import signal

from support import ICHNAEA, accesses, compile_subject, events, functions, info, value
from support.running import LiveTest, wait_until

STEPS = 200


def bytes_on_disk(path):
    return path.stat().st_blocks * 512


class Ring(LiveTest):
    def test_keeps_the_newest_with_true_old_values_and_counts_the_rest(self):
        recorder = self.start_recorded("obedient.c", "-w", "counter", "--ring", "64K")
        recorder.ask("count 20000")
        recorder.finish()
        writes = events(self.trace, "--kind", "write")
        self.assertEqual([(value(event["old"]), value(event["new"])) for event in writes],
                         [(number - 1, number) for number in range(20001 - len(writes), 20001)])
        self.assertGreater(len(writes), 300)
        facts = info(self.trace)
        self.assertEqual(facts["events"] + facts["lost"], 2 * 20000 + 2)
        self.assertEqual(events(self.trace, "--kind", "unseen"), [])
        self.assertRegex(self.ichnaea("info").stdout, rf"{facts['lost']:,}.* overwr|overwr.*{facts['lost']:,}")
        self.assertIn("20000", self.ichnaea("show", "counter").stdout)

    def test_space_is_bounded_however_long_it_runs(self):
        recorder = self.start_recorded("obedient.c", "-w", "counter", "--ring", "64K")
        sizes = []
        for _ in range(3):
            recorder.ask("count 5000")
            for _ in range(100):
                recorder.ask("thread 20")
            sizes.append(bytes_on_disk(self.trace))
        self.assertLessEqual(sizes[2], sizes[1] + 4096)
        self.assertLess(sizes[2], 512 << 10)

    def test_every_thread_keeps_its_newest_after_a_crash_or_a_kill(self):
        for number in (signal.SIGSEGV, signal.SIGKILL):
            self.record("-w", "slots", "--ring", "64K", "--", compile_subject("churn.c"), 100, int(number),
                        status=128 + number)
            newest = {event["offset"]: event for event in accesses(self.trace) if event["kind"] != "read"}
            self.assertEqual({offset: (event["object"], value(event["new"]), functions(event)[0])
                              for offset, event in newest.items()},
                             {0: ("slots", 100 * STEPS, "count"), 4: ("slots", STEPS, "count"),
                              8: ("slots", STEPS, "count")})
            self.assertGreater(info(self.trace)["lost"], 0)
            self.assertEqual(events(self.trace, "--kind", "unseen"), [])


class WhileRunning(LiveTest):
    def test_reading_commands(self):
        for options in ([], ["--ring", "64K"]):
            recorder = self.start_recorded("obedient.c", "-w", "counter", *options)
            recorder.ask("count 3")
            self.assertEqual(self.written(), [1, 2, 3])
            recorder.tell("count 50000")
            for command in (["info"], ["log"], ["report"], ["show", "counter"]):
                self.assertTrue(json.loads(self.ichnaea(*command, "--json").stdout.splitlines()[0]))
            self.ichnaea("export", "--format", "jsonl", "-o", "events.jsonl")
            self.assertEqual(events(self.trace, "--kind", "unseen"), [])
            recorder.answer()
            self.assertEqual(self.written()[-1], 50003)
            recorder.finish()

    def test_live_prints_typed_events_before_the_program_ends(self):
        recorder = self.start_recorded("obedient.c", "-w", "*current", "--live")
        recorder.ask("visit 41")
        self.assertRegex(recorder.await_message("-> 41"), r"write .*visits.* 0 -> 41 .*obey")

    def test_terminal_that_reads_nothing_loses_nothing(self):
        recorder = self.start_recorded("obedient.c", "-w", "counter", "--writes", "--live")
        recorder.ask("count 20000")
        self.assertEqual(self.written(), list(range(1, 20001)))
        self.assertEqual(re.findall(r"-> (\d+)", recorder.finish()), [str(number) for number in range(1, 20001)])
        self.assert_whole()


class Pausing(LiveTest):
    def check_gaps(self, recorder, pause, resume):
        recorder.ask("count 100")
        pause()
        traps = info(self.trace)["traps"]
        recorder.ask("count 100000")
        recorder.ask("receive 7000")
        self.assertEqual(info(self.trace)["traps"], traps)
        resume()
        recorder.ask("count 100")
        pause()
        recorder.ask("count 1")
        recorder.finish()
        self.assertEqual(self.written(), [*range(1, 101), *range(7001, 7101)])
        self.assertEqual(value(events(self.trace, "--kind", "write")[100]["old"]), 7000)
        self.assertEqual(events(self.trace, "--kind", "unseen"), [])
        self.assert_whole()

    def test_by_the_program(self):
        recorder = self.start_recorded("obedient.c", "-w", "counter")
        self.check_gaps(recorder, lambda: recorder.ask("pause"), lambda: recorder.ask("resume"))

    def test_from_outside(self):
        recorder = self.start_recorded("obedient.c", "-w", "counter")
        self.check_gaps(recorder, lambda: self.ichnaea("control", "pause"), lambda: self.ichnaea("control", "resume"))

    def test_paused_from_the_start_in_children_too(self):
        recorder = self.start_recorded("obedient.c", "-w", "counter", "--paused")
        recorder.ask("count 10")
        recorder.ask("child 5")
        self.assertIn("Resumed in 1 process", self.ichnaea("control", "resume").stdout)
        recorder.ask("child 1")
        recorder.finish()
        self.assertEqual(self.written(), [11, 2])
        self.assert_whole()

    def test_switching_while_the_program_is_busy(self):
        program = compile_subject("restless.c")
        for work in ("signals", "processes"):
            recorder = self.start(ICHNAEA, "record", "-w", "rounds", "--", program, work, 1).await_ready()
            for order in ["pause", "resume"] * 10:
                self.ichnaea("control", order)
            wait_until(lambda: info(self.trace)["events"] > 10, "something is recorded")
            recorder.finish(signal.SIGTERM)
            self.assert_whole()

    def test_launched_program_can_be_let_go(self):
        recorder = self.start_recorded("obedient.c", "--alloc", "renew")
        recorder.ask("renew 1")
        self.ichnaea("control", "detach")
        recorder.ask("visit 2")
        recorder.ask("renew 3")
        recorder.finish()
        self.assertEqual(self.written(), [1])
