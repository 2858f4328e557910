"""What each command says of a trace from --misuse, which has none of the ordinary use of heap blocks."""

import json
import sqlite3
from contextlib import closing

from support import TestCase, accesses, compile_subject, events, info, on_each_backend

ABORTED = 134


def names(stack):
    return [frame["function"] for frame in stack[:2]]


class Case(TestCase):
    def run_bugs(self, way, *options, **more):
        return self.record("--misuse", *options, "--", compile_subject("heap_bugs.c", "-O0", "-w"), way, **more)

    def checked(self, status, *options, **more):
        return self.ichnaea("check", *options, status=status, **more).stdout


@on_each_backend
class Findings(Case):
    def test_a_sound_program_has_none(self):
        self.assertIn("No misuse of a heap block was recorded.", self.run_bugs("none").stderr)
        self.assertEqual(events(self.trace), [])
        self.assertEqual(json.loads(self.checked(0, "--json"))["misuse"], [])
        facts = info(self.trace)
        self.assertEqual((facts["complete"], facts["verified"], facts["notices"]), (True, False, []))

    def test_check_names_each_kind(self):
        for way, kind, text in [("overrun", "overrun", "write outside a block: 1 byte at offset 12 "),
                                ("underrun", "overrun", "write outside a block: 1 byte at offset -1 "),
                                ("stale", "use after free", "write after free: 8 bytes at offset 16 "),
                                ("twice", "double free", "double free: heap#")]:
            for options in [], ["--in-place"]:
                with self.subTest(way=way, options=options):
                    summary = self.run_bugs(way, "-q", *options, status=ABORTED if way == "twice" else 0).stderr
                    self.assertIn(text, summary)
                    self.assertIn(text, self.checked(1))
                    result = json.loads(self.checked(1, "--json"))
                    self.assertEqual([(item["kind"], item["count"]) for item in result["misuse"]], [(kind, 1)])
                    self.assertFalse(result["ok"])

    def test_events_have_the_allocating_and_the_freeing_stack(self):
        self.run_bugs("all")
        overrun, underrun, stale = accesses(self.trace)
        self.assertEqual((overrun["offset"], overrun["outside"], overrun["new"]), (12, True, "62"))
        self.assertEqual(int(overrun["address"], 16) - int(underrun["address"], 16), 13)
        self.assertEqual(names(overrun["allocated_by"]), ["make", "main"])
        self.assertNotIn("freed_by", overrun)
        self.assertEqual((stale["field"], names(stale["freed_by"])), ("price", ["discard", "main"]))
        self.assertRegex(self.ichnaea("log").stdout,
                         r"\.price 2 -> 3 AFTER FREE .*\n +allocated at .* by main .*\n +freed at .* by discard ")
        self.assertEqual(accesses(self.trace, "--outside"), [overrun, underrun])
        self.assertEqual(accesses(self.trace, "--field", "price"), [stale])


class Reading(Case):
    def test_show_knows_only_what_misuse_left(self):
        self.run_bugs("stale")
        fields = json.loads(self.ichnaea("show", "--json", "heap").stdout)["objects"][0]["fields"]
        self.assertEqual({field["field"]: field.get("value") for field in fields},
                         {"first": None, "second": None, "price": 3})

    def test_nothing_is_called_untouched(self):
        self.run_bugs("twice", status=ABORTED)
        for command in ["log"], ["info"], ["report"], ["report", "--by", "object"]:
            self.assertNotIn("never touched", self.ichnaea(*command).stdout)
        self.assertIn("double free", self.ichnaea("report").stdout)

    def test_a_policy_on_blocks_is_not_satisfied(self):
        self.run_bugs("stale")
        result = json.loads(self.checked(1, "--json", "--policy", "-", input="write heap: main\n"))
        self.assertIn("--misuse", result["unjudged"][0])

    def test_no_policy_is_learned_for_blocks(self):
        self.run_bugs("stale")
        self.assertIn("--misuse", self.ichnaea("check", "--learn", status=2).stderr)

    def test_diff_finds_the_overrun(self):
        self.run_bugs("stale", "-o", "good.trace")
        self.run_bugs("all")
        self.assertIn("<outside>", self.ichnaea("diff", "good.trace", self.trace, status=1).stdout)

    def test_exports(self):
        self.run_bugs("all")
        for kind in "json", "jsonl", "perfetto", "folded", "html", "sqlite":
            self.ichnaea("export", "--format", kind, "-o", f"out.{kind}")
        self.assertIn("write outside a block", (self.folder / "out.html").read_text())
        with closing(sqlite3.connect(self.folder / "out.sqlite")) as database:
            rows = database.execute("SELECT offset, field FROM events WHERE detail LIKE '%outside%'").fetchall()
        self.assertEqual(rows, [(12, None), (-1, None)])


class Options(Case):
    def test_count_is_refused(self):
        self.assertIn("leave one out", self.run_bugs("all", "--count", status=125).stderr)

    def test_a_choice_of_no_block_is_told(self):
        self.assertIn("No heap block was watched", self.run_bugs("all", "--alloc-size", "999").stderr)

    def test_a_pointer_to_a_misused_block_is_not_called_null(self):
        program = compile_subject("repointed.c")
        said = self.record("--misuse", "-w", "*current", program).stderr
        self.assertEqual([event["object"] for event in accesses(self.trace)], ["*current"])
        self.assertNotIn("null", said)

    def test_a_size_chooses_blocks(self):
        self.run_bugs("all", "--alloc-size", "10")
        self.assertEqual([event["offset"] for event in accesses(self.trace)], [12, -1])

    def test_ignore_leaves_findings_out(self):
        self.run_bugs("all", "--ignore", "main")
        self.assertEqual(events(self.trace), [])

    def test_plain_alloc_tells_of_overruns_and_passes_check(self):
        summary = self.record("--alloc", "make", compile_subject("heap_bugs.c", "-O0", "-w"), "overrun").stderr
        self.assertIn("1 write outside a block", summary)
        self.assertIn("complete and verified", self.checked(0))
