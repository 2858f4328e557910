"""`info`, and what every reading command makes of a file that is not a whole trace."""

import os
import struct

from support import events, info
from support.recordings import ReadingTest

EVENTS_SECTION = 15
COMMANDS = [["log"], ["info"], ["report"], ["show", "hits"], ["check"], ["seal"], ["export", "-o", "out.json"],
            ["diff", "ichnaea.trace", "ichnaea.trace"]]


class Info(ReadingTest):
    def test_it_counts_what_the_log_has(self):
        self.record_settings("-w", "idle", overrun=True)
        facts = info(self.trace)
        self.assertEqual([facts[key] for key in ("format", "complete", "verified", "reasons", "lost", "sealed")],
                         [1, True, True, [], 0, True])
        self.assertEqual(facts["events"], len(events(self.trace)))
        self.assertEqual({each["name"]: (each["size"], each["reads"], each["writes"]) for each in facts["objects"]},
                         {"settings": (40, 12, 36), "idle": (4, 0, 0)})
        self.assertRegex(self.ichnaea("info").stdout,
                         r"(?s)settings +12 reads, 36 writes.*idle +watched, never touched.*complete and verified")

    def test_it_says_where_the_time_went(self):
        self.record_subject("story.c", "-w", "limit", "--no-patch", arguments=[6000])
        facts = info(self.trace)
        self.assertGreaterEqual(facts["traps"], 12000)
        self.assertEqual(facts["trapping_sites"][0]["frame"]["function"], "count")
        self.assertEqual(facts["neighbours"][0]["name"], "hits")
        self.assertRegex(self.ichnaea("info").stdout, r"(?s)count story.c.*hits\n.*--no-patch.*ICHNAEA_ISOLATE_GLOBAL")

    def test_the_verdict_in_each_mode(self):
        for options, complete, verified in [
            ([], True, True), (["--writes"], True, True), (["--changes"], True, True),
            (["--ignore", "count"], True, True), (["--no-values"], True, False), (["--count"], True, False),
            (["--paused"], True, True), (["--ring", "16M"], True, True), (["--max-size", "128K"], False, False),
        ]:
            with self.subTest(options):
                self.record_subject("story.c", "-w", "hits", *options, arguments=[3000])
                facts = info(self.trace)
                self.assertEqual((facts["complete"], facts["verified"]), (complete, verified))
                self.assertEqual((not facts["reasons"], not facts["unverified"]), (complete, verified))
                self.ichnaea("check", status=0 if complete else 1)


class BadFiles(ReadingTest):
    def refused(self, phrase):
        for command in COMMANDS:
            result = self.ichnaea(*command, status=2)
            self.assertIn(phrase, result.stderr)
            self.assertEqual(result.stdout, "")

    def test_not_a_trace(self):
        self.refused("ichnaea record")
        for contents, phrase in [(b"", "it is empty"), (b"ICHN", "not a trace"), (b"my notes\n" * 9, "not a trace"),
                                 (struct.pack("<8sII", b"ICHNAEA", 99, 1), "newer ichnaea")]:
            self.trace.write_bytes(contents)
            self.refused(phrase)
            self.assertEqual(self.trace.read_bytes(), contents)
        self.trace.unlink()
        os.mkfifo(self.trace)
        self.refused("not a regular file")

    def check_cuts(self, contents):
        whole = events(self.trace)
        kept = []
        for size in (16, *(len(contents) * tenth // 10 for tenth in range(1, 10)), len(contents) - 1):
            self.trace.write_bytes(contents[:size])
            self.assertIn("truncated", self.ichnaea("log").stderr)
            self.assertFalse(info(self.trace)["complete"])
            self.ichnaea("check", status=1)
            found = events(self.trace)
            self.assertEqual([(event["kind"], event.get("new")) for event in found],
                             [(event["kind"], event.get("new")) for event in whole[:len(found)]])
            kept.append(len(found))
        self.assertEqual(kept, sorted(kept))
        self.assertGreater(kept[-2], len(whole) // 2)

    def test_a_truncated_trace_yields_the_events_before_the_cut(self):
        self.record_subject("story.c", "-w", "hits", arguments=[4000])
        self.check_cuts(self.trace.read_bytes())

    def test_so_does_an_unsealed_one(self):
        self.preload("story.c", "registered", 4000)
        self.check_cuts(self.raw_contents().rstrip(b"\0"))

    def test_a_flipped_bit_is_noticed(self):
        self.record_subject("story.c", "-w", "hits", arguments=[4000])
        contents = bytearray(self.trace.read_bytes())
        contents[len(contents) // 2] ^= 4
        self.trace.write_bytes(contents)
        for command in (["log"], ["report"], ["export", "-o", "out.json"]):
            self.assertIn("damaged", self.ichnaea(*command).stderr)
        self.ichnaea("check", status=1)

    def test_damage_to_a_late_block_is_noticed_without_reading_it(self):
        self.record_subject("story.c", "-w", "hits", arguments=[4000])
        first = self.ichnaea("log", "--json", "--to", 50).stdout
        contents = bytearray(self.trace.read_bytes())
        offset, kind = 16, 0
        while kind != EVENTS_SECTION:
            kind, _, size = struct.unpack_from("<IIQ", contents, offset)
            offset += 16 + size
        contents[offset - 1] ^= 1
        self.trace.write_bytes(contents)
        self.assertEqual([info(self.trace)[key] for key in ("complete", "verified")], [False, False])
        self.assertFalse(self.answer("report", "--to", 50)["complete"])
        self.assertIn("damaged", self.ichnaea("check", status=1).stdout)
        # `log` starts at once, so it knows only of the blocks that it reads.
        result = self.ichnaea("log", "--json", "--to", 50)
        self.assertEqual((result.stdout, result.stderr), (first, ""))

    def test_a_sealed_trace_that_says_it_is_raw_is_not_sealed_over(self):
        self.record_subject("story.c", "-w", "hits", arguments=[3])
        whole, contents = events(self.trace), bytearray(self.trace.read_bytes())
        contents[12] ^= 1
        self.trace.write_bytes(contents)
        self.assertIn("damaged", self.ichnaea("seal").stderr)
        self.assertEqual((self.trace.read_bytes(), events(self.trace)), (contents, whole))
