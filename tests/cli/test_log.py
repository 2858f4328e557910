"""`log`: typed values, folding, filters and manners on a terminal."""

import os
import re

from support import ICHNAEA, accesses, events, info, run, skip
from support.recordings import HOSTILE, ReadingTest
from support.terminal import on_terminal


class Story(ReadingTest):
    def log(self, *options):
        return self.ichnaea("log", *options).stdout

    def scene(self, name, *options, flags=()):
        self.record_subject("story.c", *options, arguments=[name], flags=flags)
        return self.log()

    def test_the_overwrite_reads_as_a_sentence(self):
        self.record_settings(overrun=True)
        lines = self.log("--field", "timeout", "--changes").splitlines()
        self.assertRegex(lines[0], r"write +settings.timeout 5 -> 30 +load settings.c:\d+$")
        self.assertRegex(lines[-1], r"write +settings.timeout 30 -> 1094795585 .*set_name settings.c:\d+$")
        self.assertRegex(self.log("--function", "set_name"), r'name "" -> "12345678" \(8 steps\).*\n.*timeout 30')

    def test_a_store_to_part_of_a_number_shows_the_whole_number(self):
        self.record_settings(overrun=True)
        self.assertIn("timeout 16705 -> 4276545 (byte 2)", self.log("--raw"))
        last = accesses(self.trace, "--field", "timeout", "--changes")[-1]
        self.assertEqual((last["size"], last["old"], last["new"], last["decoded"]),
                         (1, "00", "41", [{"field": "timeout", "old": 0x414141, "new": 0x41414141}]))

    def test_a_long_store_shows_its_last_field(self):
        self.record_subject("story.c", "-w", "scores", arguments=["overrun"])
        self.assertRegex(self.log(), r"scores.values\[0\] 0 -> -1, .*\.\.\., .best 7 -> 255 \(byte 0\)")

    def test_values_have_their_types(self):
        self.record_settings()
        for phrase in ("mode IDLE -> RUNNING", "ratio 0.0 -> -2.5", "level 0 -> 5"):
            self.assertIn(phrase, self.log())
        for name, options in (("values", ["-w", "job"]), ("registered", [])):
            text = self.scene(name, *options)
            for phrase in ("-> -3", "share 0.0 -> 0.5", "handler NULL -> on_timeout", 'label NULL -> "night shift"',
                           "limit NULL -> &limit", "next NULL -> &job"):
                self.assertIn(phrase, text)

    def test_without_debug_info_values_are_hex(self):
        self.assertRegex(self.scene("values", "-w", "job", flags=["-g0"]), r"job\+4/4 0x0+ -> 0x3f000000 +assign")

    def test_a_loop_is_folded_and_keeps_its_last_value(self):
        text = self.scene(500, "-w", "hits")
        self.assertLess(len(text.splitlines()), 12)
        self.assertIn("499 -> 500", text)
        self.assertEqual(len(self.log("--raw").splitlines()), len(events(self.trace)))

    def test_a_memset_is_one_line_that_leads_with_its_caller(self):
        line, = re.findall(r".* write .*", self.scene("fill", "-w", "buffer"))
        self.assertRegex(line, r"1,000 bytes.* main story.c:\d+ via ")

    def test_an_over_read_is_marked(self):
        text = self.scene("scan", "-w", "note.flag")
        if not accesses(self.trace):
            skip("this libc's strlen reads no further than the string")
        self.assertRegex(text, r"note.flag = 0 \(possible over-read")
        self.assertNotIn("over-read", self.scene("scan", "-w", "note.text"))

    def test_whole_stacks(self):
        self.record_settings()
        self.assertRegex(self.log("--stacks", "--field", "mode"), r"\n +#0 +load /.*settings.c:\d+\n +#1 +main ")

    def test_an_untouched_object_is_no_empty_screen(self):
        self.record_subject("settings.c", "-w", "idle")
        self.assertIn("idle: watched, never touched", self.log())

    def test_a_name_is_not_untouched_if_one_of_its_objects_was_touched(self):
        self.record_subject("repointed.c", "-w", "*current")
        self.assertEqual([item["writes"] > 0 for item in info(self.trace)["objects"]], [True, False])
        self.assertNotIn("never touched", self.log())

    def test_each_filter_selects_what_it_says(self):
        self.record_settings("-w", "ticks", overrun=True)
        everything = events(self.trace)
        tid = everything[0]["tid"]
        for options, keeps in [
            (["--object", "tick*"], lambda event: event["object"] == "ticks"),
            (["--kind", "read,unwatch"], lambda event: event["kind"] in ("read", "unwatch")),
            (["--changes"], lambda event: event.get("old") != event.get("new")),
            (["--field", "settings.limits"], lambda event: event.get("field", "").startswith("limits")),
            (["--function", "set_*"], lambda event: "set_name" in str(event["stack"])),
            (["--from", 7, "--to", 9], lambda event: 7 <= event["seq"] <= 9),
            (["--pid", tid, "--tid", tid], lambda event: True),
        ]:
            with self.subTest(options):
                expected = list(filter(keeps, everything))
                self.assertTrue(expected)
                self.assertEqual(events(self.trace, *options), expected)
        self.assertIn("no event passes", self.ichnaea("log", "--tid", tid + 1).stderr)

    def test_a_mistyped_filter_says_what_there_is(self):
        self.record_settings()
        self.assertIn("it has settings", self.ichnaea("log", "--object", "setings", status=2).stderr)
        self.assertIn("read, write", self.ichnaea("log", "--kind", "store", status=2).stderr)
        self.assertIn("number of an event", self.ichnaea("log", "--from", "-1", status=2).stderr)
        for command in ("log", "report"):
            self.assertIn("name, timeout", self.ichnaea(command, "--field", "timeot", status=2).stderr)
            self.assertIn("'set_name'", self.ichnaea(command, "--function", "set_nam").stderr)


class Manners(ReadingTest):
    def test_colour_only_on_a_terminal_that_wants_it(self):
        self.record_settings()
        for command in ("log", "info", "report"):
            plain = self.ichnaea(command).stdout
            self.assertNotIn("\x1b", plain)
            coloured = on_terminal(command, cwd=self.folder)
            self.assertNotEqual(coloured, plain)
            self.assertEqual(re.sub("\x1b\\[[0-9;]*m", "", coloured), plain)
            for refusal in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
                self.assertEqual(on_terminal(command, cwd=self.folder, env=refusal), plain)

    def test_a_pager_only_for_text_on_a_terminal(self):
        self.record_settings()
        pager = {"ICHNAEA_PAGER": "sed s/^/paged:/"}
        self.assertIn("paged:", on_terminal("log", cwd=self.folder, env=pager))
        self.assertNotIn("paged:", self.ichnaea("log", env=pager).stdout)
        for option in ("--no-pager", "--json"):
            self.assertNotIn("paged:", on_terminal("log", option, cwd=self.folder, env=pager))

    def test_a_closed_pipe_is_no_error(self):
        self.record_subject("story.c", "-w", "hits", arguments=[3000])
        for command in (["log", "--raw"], ["log", "--json"], ["info"], ["report"], ["show", "hits"],
                        ["export", "--format", "jsonl", "-o", "-"]):
            with self.subTest(command):
                reading_end, writing_end = os.pipe()
                os.close(reading_end)
                self.addCleanup(os.close, writing_end)
                self.assertEqual(self.ichnaea(*command, stdout=writing_end).stderr, "")

    def test_a_full_output_is_an_error(self):
        self.record_settings()
        result = run(["sh", "-c", '"$0" log >/dev/full', ICHNAEA], cwd=self.folder, status=2)
        self.assertIn("No space", result.stderr)

    def test_names_and_bytes_cannot_command_a_terminal(self):
        self.record_awkward_names()
        for command in (["log"], ["log", "--stacks", "--graph"], ["info"], ["show", "<*"], ["check", "--learn"]):
            text = self.ichnaea(*command).stdout
            self.assertIn(r"\x1b[2J", text)
            self.assert_terminal_safe(text)
        self.assert_terminal_safe(self.ichnaea("log", "--json").stdout)
        self.assert_terminal_safe(self.ichnaea("log", "--object", "absent", status=2).stderr)
        self.assertEqual([event["name"] for event in events(self.trace, "--kind", "mark")], [HOSTILE])
