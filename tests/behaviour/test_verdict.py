"""What the trace says about races, and about what it could not see."""

import os

from driver import PATCHED, Behaviour, build_subject
from support import (ICHNAEA, TestCase, accesses, compile_subject, events, info, needs_pkeys, on_each_backend, run,
                     skip, value)
from support.invariants import check_history
from support.subjects import marked_as_packed


@on_each_backend
class Verdict(TestCase):
    def test_lost_updates_still_happen_and_show(self):
        racer = build_subject("racer")
        if len(os.sched_getaffinity(0)) < 2 or len(set(run([racer]).stdout.split())) == 1:
            skip("threads do not race on this machine")
        adds, total = map(int, self.record("-w", "counter", "--depth", 1, "--", racer).stdout.split())
        self.assertLess(total, adds)
        recorded = accesses(self.trace)
        check_history(recorded, across_processes=False)
        updates = [event for event in recorded if event["kind"] == "update"]
        self.assertEqual(len(updates), adds)
        self.assertTrue(all(value(event["new"]) == value(event.get("loaded", event["old"])) + 1 for event in updates))
        lost = sum(value(event["old"]) - value(event["loaded"]) for event in updates if "loaded" in event)
        self.assertEqual(lost, adds - total)
        self.assertTrue(info(self.trace)["complete"])

    def test_untraced_child_is_named_and_its_write_found(self):
        child = marked_as_packed(build_subject("shares_with_child", "-static"), self.folder)
        summary = self.record("--", build_subject("shares_with_child"), child).stderr
        unseen, = events(self.trace, "--kind", "unseen")
        self.assertEqual((unseen["old"], unseen["new"]), ("00", "07"))
        facts = info(self.trace)
        self.assertFalse(facts["complete"])
        self.assertIn(child.name, " ".join(facts["reasons"]))
        self.assertRegex(summary, "(?i)incomplete|not complete")
        self.ichnaea("check", status=1)

    def test_death_in_shared_memory_is_noticed_without_vfork(self):
        Behaviour("shared_memory_child_killed.c", "-DCHILD_FLAGS=0").check(PATCHED[self.backend], self.folder)

    def test_exit_from_shared_memory_is_no_gap(self):
        self.assertEqual(self.record("-w", "page.value", "--", build_subject("outlives_parent")).stdout, "alone\n")
        self.assertEqual(info(self.trace)["reasons"], [])

    def test_refused_dispatch_is_named_before_the_program_runs(self):
        launcher = compile_subject("forbids_call.c")
        result = run([launcher, ICHNAEA, "record", *self.backend_options, "-o", self.trace, "--", "/bin/echo", "alive"],
                     status=125)
        self.assertEqual(result.stdout, "")
        self.assertIn("syscall user dispatch is forbidden", result.stderr)


class Keys(TestCase):
    @needs_pkeys
    def test_opening_the_key_is_not_silent(self):
        self.record("-w", "counter", "--", build_subject("rewrites_key_rights"))
        written = [value(event["new"]) for event in accesses(self.trace)]
        self.assertTrue(written == [1, 2] or not info(self.trace)["complete"], written)
