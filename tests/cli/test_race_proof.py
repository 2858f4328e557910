"""What `races` grades as collided: lost updates, and accesses that meet under --stall."""

import json
import shutil

from support import SUBJECTS, compile_subject, on_each_backend, run
from support.races import RaceTest

RACING = {"added", "scaled", "boxed"}
ORDERLY = {"relocked", "respun", "optional", "relaxed"}
CORRECT = {"state", "spun_state", "cells"}
WATCHES = " ".join(f"-w {name}" for name in sorted(RACING | ORDERLY | CORRECT))


class LostUpdates(RaceTest):
    def collided(self):
        return {race["object"] for race in self.races() if race["grade"] == "collided"}

    def reported(self):
        updates = json.loads(self.ichnaea("report", "--json").stdout)["lost_updates"]
        return {update["object"]: update["collided"] for update in updates}

    def test_only_those_that_race_collide(self):
        for compiler, level, option in (("gcc", "-O0", ""), ("gcc", "-O2", ""), ("clang", "-O0", ""),
                                        ("clang", "-O2", ""), ("gcc", "-O2", "--locks")):
            with self.subTest(compiler=compiler, level=level, option=option):
                self.run_subject("updates.c", f"{option} {WATCHES}", flags=[level], compiler=compiler)
                self.assertEqual(self.collided(), RACING)
                self.assertEqual(self.reported(), {name: name in RACING for name in RACING | ORDERLY})

    def test_a_trace_without_locks_has_only_proof_and_says_how_to_get_more(self):
        self.run_subject("updates.c", WATCHES)
        race, = self.races("--object", "added")
        self.assertEqual([race[key] for key in ("grade", "proof", "count")], ["collided", "lost update", 1])
        self.assertEqual((race["first"]["new"], race["second"]["new"]), ("05000000", "0a000000"))
        self.assertRegex(self.ichnaea("races", status=1).stdout, "(?s)an earlier read.*3 collided, 0 unordered")
        self.run_subject("pairs.c", "-w account", "locks")
        self.assertRegex(self.ichnaea("races").stdout, "(?s)^No races were proved.*--locks.*--stall")

    def test_without_the_binary_one_case_is_no_proof(self):
        program = shutil.copy(compile_subject("races/updates.c"), self.folder)
        self.record("-w", "added", "--", program)
        (self.folder / "updates").unlink()
        self.assertEqual((self.collided(), self.reported()), (set(), {"added": False}))
        self.assertIn("the binary is missing", self.ichnaea("report").stdout)


@on_each_backend
class Stalls(RaceTest):
    def test_only_a_plain_store_collides(self):
        self.run_subject("meetings.c", "--stall -w words")
        answer = self.answer()
        race, = answer["races"]
        self.assertEqual([race[key] for key in ("field", "grade", "proof")], ["plain", "collided", "stall"])
        self.assertTrue(race["second"]["held"])
        for thread in race["threads"]:
            self.assertIn("run_both", [frame.get("function") for frame in thread["created_by"]])
        self.assertEqual({race["first"]["kind"], race["second"]["kind"]}, {"read", "write"})


class UnknownCode(RaceTest):
    def test_moves_that_nothing_tells_apart_are_no_proof(self):
        run(["gcc", "-O2", "-pthread", SUBJECTS / "races/meetings.c", "-o", "bare"], cwd=self.folder)
        self.record("--stall", "-w", "words", "--", "./bare")
        answer = self.answer()
        self.assertEqual(answer["races"], [])
        self.assertRegex(" ".join(answer["limits"]), r"leaves out \d+ collisions? between instructions")

    def test_nor_is_an_update_that_they_lose(self):
        run(["gcc", "-O2", "-pthread", SUBJECTS / "races/updates.c", "-o", "bare"], cwd=self.folder)
        self.record("-w", "relaxed", "--", "./bare")
        self.assertEqual(self.races(), [])
        self.assertIn("could be atomic", self.ichnaea("report").stdout)

    def test_correct_programs_never_collide(self):
        for source, flags in (("orders.c", []), ("orders.cc", ["-std=c++20", "-O2"])):
            with self.subTest(source):
                self.run_subject(source, "--stall -w data -w words", flags=flags)
                answer = self.answer()
                self.assertEqual(answer["races"], [])
                self.assertGreater(answer["held"], 10)
