"""Generated instructions compute the same traced as natively, and their events cover the bytes that they touch.

ICHNAEA_SEED, ICHNAEA_CASES (for each 100 forms) and ICHNAEA_MNEMONICS (a glob) choose the cases.
"""

import os
import tempfile
from pathlib import Path

from support import TestCase, compile_subject, cpu_has, events, functions, info, on_each_backend, run, skip
from support.invariants import check_history

FOLDER = Path(__file__).resolve().parent
PARTS = ("cases.c", "enter.S", "forms.c", "machine.c", "oracle.c", "trial.c")
SEED = os.environ.get("ICHNAEA_SEED", "1")
CASES = int(os.environ.get("ICHNAEA_CASES", "10"))
MNEMONICS = os.environ.get("ICHNAEA_MNEMONICS", "*")
RUNS = 12
TIMEOUT = 600


def byte_set(ranges):
    return {at for start, size in ranges for at in range(start, start + size)}


def parse_ranges(text):
    return byte_set([int(number, 0) for number in part.split("+")] for part in text.split())


def split_at_marks(recorded):
    runs = []
    for event in recorded:
        if event["kind"] == "mark":
            runs.append([])
        elif event["kind"] not in ("watch", "unwatch", "unseen") and not functions(event)[0].startswith("copy_region"):
            runs[-1].append(event)
    return runs


def find_fault(native, traced, recorded):
    mnemonic, text, outcome, *bounds = native.split("\t")
    if traced.split("\t")[2] != outcome:
        return f"native {outcome}\n    traced {traced.split(chr(9))[2]}"
    found = [(event["kind"], int(event["address"], 0), event["size"]) for event in recorded]
    for kind, least, most in (("read", *bounds[:2]), ("write", *bounds[2:])):
        covered = byte_set((start, size) for seen, start, size in found if seen in (kind, "update"))
        if not parse_ranges(least) <= covered <= parse_ranges(most):
            shown = ", ".join(f"{seen} {start:#x}+{size}" for seen, start, size in found)
            return f"should {kind} at least [{least}] and at most [{most}], but has {shown}"
    atomic = text.startswith("lock ") or mnemonic == "xchg"
    if any(event.get("atomic", False) != atomic for event in recorded):
        return f"atomic should be {atomic}"
    return None


@on_each_backend
class Comparison:
    """For a TestCase that gives `count` and `mnemonics`."""

    @classmethod
    def setUpClass(cls):
        if not cpu_has("avx"):
            skip("the CPU lacks avx")
        folder = tempfile.TemporaryDirectory(prefix="ichnaea-test-")
        cls.addClassCleanup(folder.cleanup)
        cls.cases = Path(folder.name) / "cases"
        cls.differ = compile_subject(FOLDER / "differ.c", *(FOLDER / part for part in PARTS), "-lZydis")
        cls.left_out = run([cls.differ, "generate", cls.cases, SEED, cls.count, cls.mnemonics], timeout=TIMEOUT).stdout
        cls.native = run([cls.differ, "oracle", cls.cases], timeout=TIMEOUT).stdout.splitlines()

    def check(self, way, *options):
        result = self.record("--depth", 1, *options, "--", self.differ, way, self.cases, status=None, timeout=TIMEOUT)
        traced = result.stdout.splitlines()
        stopped_at = self.native[min(len(traced), len(self.native) - 1)]
        self.assertEqual(result.returncode, 0, f"{result.stderr}\nat {stopped_at}")
        recorded = events(self.trace)
        runs = split_at_marks(recorded)
        self.assertEqual((len(traced), len(runs)), (len(self.native), len(self.native)))
        faults = {}
        for index, triple in enumerate(zip(self.native, traced, runs)):
            mnemonic, text = triple[0].split("\t")[:2]
            if mnemonic not in faults and (fault := find_fault(*triple)):
                faults[mnemonic] = f"{text} (run {index % RUNS}): {fault}"
        self.assertFalse(faults, f"with seed {SEED}:\n" + "\n".join(list(faults.values())[:40]))
        check_history(recorded, across_processes=False)
        facts = info(self.trace)
        self.assertEqual((facts["complete"], facts["verified"], facts["reasons"]), (True, True, []))
        if not options:
            self.assertLess(facts["traps"], sum(map(bool, runs)) * 0.8, "the cases were not patched")

    def test_patched(self):
        self.check("run")

    def test_no_patch(self):
        self.check("run", "--no-patch")

    def test_patched_beside_a_thread(self):
        self.check("threaded")

    def test_no_patch_beside_a_thread(self):
        self.check("threaded", "--no-patch")


class Differential(Comparison, TestCase):
    count = CASES
    mnemonics = MNEMONICS

    def test_every_form_has_cases(self):
        self.assertEqual(self.left_out, "")
        mnemonics = {line.split("\t")[0] for line in self.native}
        if CASES >= 100:
            print(f"{len(mnemonics)} mnemonics in {len(self.native) // RUNS} cases", flush=True)
        if MNEMONICS == "*":
            self.assertLessEqual({"add", "bts", "call", "movsb", "pop", "ret", "vmaskmovps", "xlat"}, mnemonics)

    def test_avx512_is_among_the_cases(self):
        if not cpu_has("avx512f"):
            skip("the CPU lacks avx512f")
        self.assertTrue(any("zmm" in line for line in self.native))


class Irregular(Comparison, TestCase):
    """These need a certain register or mask to show how they differ from their kin, so they get many cases."""
    count = 3000
    mnemonics = "@(movdir64b|vdbpsadbw|vgf2p8affine*|leave)"
