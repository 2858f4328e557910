"""A page opens on what is wrong, and links to each event of it."""

import json
import re
import signal
import subprocess

from support import ROOT, compile_subject, info, skip
from viewer_case import SCENES, ViewerTest

SEGFAULT = 128 + signal.SIGSEGV


class Findings(ViewerTest):
    def assert_opens_on(self, kind, summary):
        self.assertEqual(self.browser.text('[aria-expanded="true"] .kind'), kind)
        self.assertRegex(self.browser.text("#summary"), summary)
        self.assert_no_referral()

    def test_a_crash_leads_to_the_bad_value(self):
        self.record_scene("crash", "-w", "handler", "-w", "server", status=SEGFAULT)
        self.open()
        self.assert_opens_on("crash", "SIGSEGV")
        self.assertEqual(self.steps(), [("bad value stored", "handler = (void (*)(void))0x1234;"),
                                        ("bad value read", "handler();"), ("crash", "handler();")])

    def test_a_hunt_opens_on_its_culprit_and_has_its_chain(self):
        result = json.loads(self.ichnaea("hunt", "--json", "--", compile_subject(SCENES, "-O0"), "crash").stdout)
        self.open()
        self.assert_opens_on("hunt", "handler reload -> 0x1234")
        self.assertEqual(self.chosen(), result["culprit"]["seq"])
        self.assertIn("That pointer was read from handler", self.browser.text("#findings"))
        self.assertEqual(self.browser.text("#verdict"), "Complete, verified")
        self.assertEqual([role for role, _ in self.steps()], ["cause", "", "crash"])
        linked = self.browser.evaluate("[...findings.querySelectorAll('[data-seq]')].map(row => +row.dataset.seq)")
        self.assertEqual(linked, [event["seq"] for event in result["chain"]])

    def test_a_lost_update_has_its_read_and_both_writes(self):
        self.record_subject("interleavings.c", "-w", "balance")
        self.open()
        self.assert_opens_on("race", "105 -> 110")
        self.assertEqual([role for role, _ in self.steps()], ["earlier read", "first", "second"])
        self.browser.click(".heading", having="Several threads write 1 field")
        self.assertIn("balance is written by 2 threads", self.browser.text("#findings"))

    def test_an_unordered_race_has_the_accesses_that_the_analysis_gives(self):
        self.record_scene("race", "--locks", "-w", "server")
        race, = self.answer("races", status=1)["races"]
        self.open()
        self.assert_opens_on("race", "server.timeout")
        self.assertRegex(self.browser.text("#findings"), "unordered: server.timeout .*scenes.c.* against .*scenes.c")
        for role in ("first", "second"):
            self.browser.click(".steps tr", having=role)
            self.assertEqual(self.chosen(), race[role]["seq"])

    def test_a_lost_update_that_proves_no_race(self):
        self.record_scene("lose", "--locks", "-w", "server")
        self.open()
        self.assert_opens_on("lost update", "server.timeout 150 -> 1$")
        self.assertIn("This is no proof of a data race: the recorded synchronisation", self.browser.text(".grounds"))
        self.assertEqual(self.steps(), [("read", "const int timeout = server.timeout;"),
                                        ("lost write", "server.timeout = timeout;"),
                                        ("overwrite", "server.timeout = timeout + 1;")])

    def test_an_unseen_change(self):
        if subprocess.run([compile_subject(SCENES, "-O0"), "unseen"], check=False).returncode != 0:
            skip("/proc/self/mem is not writable")
        self.record_scene("unseen", "-w", "server")
        self.open()
        self.assert_opens_on("unseen", "server.timeout 1 -> 7")
        self.assertEqual(self.browser.text("#verdict"), "Incomplete")
        self.assertIn("1 unseen change, with no recorded writer. The usual causes", self.browser.text("#notes"))

    def test_a_race_s_caveat_about_locks_names_no_command(self):
        # Without symbols, the lock functions of a static program cannot be found.
        self.record("--locks", "--", compile_subject(SCENES, "-O0", "-static", "-s"), "announced race")
        self.open()
        self.assertRegex(self.browser.text(".grounds"), "lock functions that Ichnaea could not follow\n")
        self.assertIn("--locks cannot see its lock functions", self.browser.text("#notes"))

    def test_the_notes_name_the_lines_whose_type_is_unknown(self):
        self.record("--type", "conn.hits", "--", compile_subject("typed_blocks.c"))
        self.open()
        notes = self.browser.text("#notes")
        self.assertIn("since their type could not be inferred.\n", notes)
        for site in info(self.trace)["type_sites"]:
            self.assertEqual(site["site"] in re.findall(r"typed_blocks.c:\d+", notes), not site["taken"])

    def test_a_use_after_free_has_the_allocation_and_the_free(self):
        for options in (["--misuse"], ["--alloc", "start_job"]):
            with self.subTest(options=options):
                self.record_scene("stale", *options)
                self.open()
                self.assert_opens_on("use after free", "AFTER FREE")
                self.assertEqual([(role, line.split(";")[0]) for role, line in self.steps()],
                                 [("allocation", "struct job *job = malloc(sizeof *job)"), ("free", "free(job)"),
                                  ("use", "sum += job->id")])
                self.browser.click("#findings button", having="It happened 3 times")
                self.assertEqual(len(self.rows()), 3)

    def test_an_overrun_and_a_double_free(self):
        self.record("--misuse", "--", compile_subject("heap_bugs.c", "-O0"), "overrun")
        self.open()
        self.assert_opens_on("overrun", "OUTSIDE")
        self.assertEqual([role for role, _ in self.steps()], ["allocation", "overrun"])
        self.record("--misuse", "--", compile_subject("heap_bugs.c", "-O0"), "twice", status=None)
        self.open()
        self.browser.click(".kind", having="double free")
        self.assertEqual([role for role, _ in self.steps()], ["allocation", "free", "second free"])

    def test_a_smashed_stack_leads_to_the_write(self):
        program = compile_subject("smash.c", "-O0", "-fstack-protector-strong")
        self.record("--frame", "parse", "--", program, "loop", 120, status=128 + signal.SIGABRT)
        self.open()
        self.assert_opens_on("crash", "SIGABRT")
        self.browser.click(".steps tr", having="frame damaged")
        self.assertRegex(self.heading(), "write")
        self.assertIn("canary", self.browser.text("#summary"))

    def test_the_crashes_in_a_trace_of_the_first_release(self):
        self.open("", "-i", ROOT / "tests/shipping/releases/0.1.0/crashed.sealed")
        self.assert_opens_on("crash", "SIGSEGV")
        self.browser.click(".heading", having="SIGABRT")
        self.assert_opens_on("crash", "SIGABRT")

    def test_a_hunt_s_trace_of_an_earlier_release(self):
        self.open("", "-i", ROOT / "tests/shipping/releases/0.2.0/hunted.sealed")
        self.assert_opens_on("hunt", "slot &two -> 0x8")
        self.assertEqual(self.browser.text("#notes").strip(), "The program made 1 use of a freed block.")
