"""`hunt` finds the cause of each kind of crash with no hint, however the program was built."""

import json
import os
import re
from typing import Any, NamedTuple, Optional

from support.case import TestCase
from support.paths import ICHNAEA, SUBJECTS
from support.process import run
from support.subjects import compile_subject
from support.traces import events, info

FLAGS = ["-U_FORTIFY_SOURCE", "-fno-stack-protector", "-pthread", "-w"]


class Expected(NamedTuple):
    cause: str
    damaged: Optional[str] = None  # a regular expression
    left: Optional[str] = None


OVERWRITTEN = "overwritten"
AFTER_FREE = "use after free"
NEVER_WRITTEN = "never written"
CLOSER = Expected(OVERWRITTEN, r"table\[3\]\.on_close", r"table\[3\]\.name")
HEAD = Expected(OVERWRITTEN, "head")
CURSOR = Expected(OVERWRITTEN, "cursor")
NEXT = Expected(OVERWRITTEN, r".*\bnext")

C_CASES = {
    "index_adds": Expected(OVERWRITTEN, "meter->flush", "meter->counts"),
    "index_copies": Expected(OVERWRITTEN, "meter->flush", "meter->counts"),
    "by_strcpy": CLOSER,
    "by_tail_call": CLOSER,
    "by_memcpy": CLOSER,
    "by_inline_copy": CLOSER,
    "by_sprintf": CLOSER,
    "by_loop": CLOSER,
    "by_memset": CLOSER,
    "by_read": CLOSER,
    "overflow_then_copies": Expected(OVERWRITTEN, r"spare\.on_close", r"spare\.name"),
    "wild_global": HEAD,
    "null_in_block": NEXT,
    "wild_in_list": NEXT,
    "not_canonical": NEXT,
    "three_copies": HEAD,
    "from_kernel": HEAD,
    "from_thread": HEAD,
    "in_thread": Expected(OVERWRITTEN),
    "in_child": HEAD,
    "through_realloc": Expected(OVERWRITTEN),
    "through_long_copy": Expected(OVERWRITTEN),
    "through_atomics": HEAD,
    "kept_in_register": HEAD,
    "one_of_two_nulls": Expected(OVERWRITTEN, r"queue\[1\]"),
    "null_plus_offset": Expected(OVERWRITTEN, r".*\blabel"),
    "wild_local": Expected(OVERWRITTEN, "current"),
    "null_tail_call": Expected(OVERWRITTEN, "hook"),
    "literal_written": CURSOR,
    "low_byte_cleared": Expected(OVERWRITTEN, r".*tagged\.node", r".*tagged\.tag"),
    "in_mapping": NEXT,
    "null_in_strlen": CURSOR,
    "wild_in_memcpy": CURSOR,
    "wild_in_printf": CURSOR,
    "wild_stream": Expected(OVERWRITTEN, "journal"),
    "wild_free": CURSOR,
    "smashed_by_call": Expected(OVERWRITTEN, "the return address of smash", "buffer"),
    "smashed_by_callee": Expected(OVERWRITTEN, "the return address of lend_array", "squares"),
    "local_struct": Expected(OVERWRITTEN, r"own\.on_close", r"own\.name"),
    "unset_local": Expected(NEVER_WRITTEN, r"unset\[1\]\.next"),
    "after_return": Expected("use after return"),
    "overrun_aborts": Expected("overrun"),
    "harmless_overrun_first": Expected("overrun"),
    "overrun_hits_pointer": Expected("overrun", r".*\bnext"),
    "overrun_by_loop": Expected("overrun", r".*\bnext"),
    "freed_twice": Expected("double free"),
    "freed_by_tail_call": Expected("double free"),
    "write_after_free": Expected(AFTER_FREE),
    "read_after_free": Expected(AFTER_FREE, "head->next"),
    "read_after_reuse": Expected(AFTER_FREE),
    "write_after_reuse": Expected(AFTER_FREE, r".*\bnext"),
    "unmapped_block": Expected(AFTER_FREE),
    "unset_member": Expected(NEVER_WRITTEN, "head->label"),
    "unset_after_growth": Expected(NEVER_WRITTEN),
    "unset_global": Expected(NEVER_WRITTEN, "first_copy"),
    "zero_divisor": Expected(OVERWRITTEN, r"statistics\.count"),
    "counted_to_zero": Expected(OVERWRITTEN, r"statistics\.count"),
    "null_returned": Expected("returned"),
    "null_from_library": Expected("returned"),
    "index_past_table": Expected("overread", r".*dispatcher\.calls", r".*dispatcher\.handlers"),
    "index_far_out": Expected("overread", None, "counts"),
    "number_as_pointer": Expected(OVERWRITTEN, ".*slot"),
    "null_in_comparison": Expected(OVERWRITTEN, r".*words\[1\]"),
    "at_varying_address": Expected(OVERWRITTEN, r".*\bnext"),
    "half_a_pointer": Expected(OVERWRITTEN, r".*\bnode", r".*\bsizes"),
    "leftover_pointer": Expected(NEVER_WRITTEN, r".*\bnext"),
    "index_overwritten": Expected(OVERWRITTEN, r".*request\.slot", r".*request\.name"),
    "assertion_on_damage": Expected(OVERWRITTEN, r".*checked\.magic", r".*checked\.name"),
}

CXX_CASES = {
    "virtual_after_delete": Expected(AFTER_FREE),
    "virtual_after_reuse": Expected(AFTER_FREE),
    "table_pointer_cleared": Expected(OVERWRITTEN),
    "reset_pointer": Expected(OVERWRITTEN),
    "through_vector": Expected(OVERWRITTEN),
    "stale_reference": Expected(AFTER_FREE),
    "string_overwritten": Expected(OVERWRITTEN),
    "after_exception": Expected(OVERWRITTEN, "selected"),
    "in_closure": Expected(OVERWRITTEN, "selected"),
    "unset_in_constructor": Expected(NEVER_WRITTEN),
    "deleted_twice": Expected("double free"),
}


def marked_line(source: str, mark: str, case: str) -> Optional[int]:
    for number, line in enumerate((SUBJECTS / source).read_text().splitlines(), 1):
        names = re.search(rf"\b{mark}: ([\w, ]+)", line)
        if names and case in names[1].replace(",", " ").split():
            return number
    return None


def line_in(source: str, event: dict[str, Any]) -> Optional[int]:
    return next((int(frame["line"]) for frame in event["stack"] if frame.get("file", "").endswith(source)), None)


class HuntTest(TestCase):
    def hunt(self, *command: object, status: Optional[int] = 0) -> dict[str, Any]:
        result: dict[str, Any] = json.loads(self.ichnaea("hunt", "--json", *command, status=status).stdout)
        return result

    def check(self, source: str, flags: list[str], compiler: str, case: str, expected: Expected,
              *manner: str) -> dict[str, Any]:
        result = self.hunt(compile_subject(source, *FLAGS, *flags, compiler=compiler), case, *manner, status=None)
        brief = {key: value for key, value in result.items() if key not in ("chain", "culprit", "freed")}
        self.assertEqual(result.get("cause"), expected.cause, brief)
        for mark, key in ("blame", "culprit"), ("freed", "freed"):
            if marked_line(source, mark, case) is not None:
                self.assertEqual(line_in(source, result[key]), marked_line(source, mark, case), brief)
        for key, pattern in ("damaged", expected.damaged), ("left", expected.left):
            if pattern is not None:
                self.assertRegex(result.get(key, ""), f"^{pattern}$", brief)
        self.assertEqual(result["chain"][0], result["culprit"])
        self.assertEqual(result["chain"][-1]["kind"], "signal")
        return result

    def check_all(self, compiler: str, *flags: str) -> None:
        for source, cases in ("causes.c", C_CASES), ("causes.cc", CXX_CASES):
            for case, expected in cases.items():
                with self.subTest(case):
                    self.check(source, list(flags), compiler, case, expected)

    def check_narrowly(self, compiler: str, level: str, *names: str) -> None:
        for case in names:
            source, cases = ("causes.c", C_CASES) if case in C_CASES else ("causes.cc", CXX_CASES)
            with self.subTest(case):
                self.check(source, [level], compiler, case, cases[case], "shy")
                self.assertNotIn("(stack)", {found["name"] for found in info(self.trace)["objects"]})

    def text_of(self, *command: object, status: int = 0) -> list[str]:
        return self.ichnaea("hunt", *command, status=status).stdout.splitlines()


class Causes(HuntTest):
    def test_gcc_optimised(self) -> None:
        self.check_all("gcc", "-O2")

    def test_gcc_unoptimised(self) -> None:
        self.check_all("gcc", "-O0")

    def test_clang_optimised(self) -> None:
        self.check_all("clang", "-O2")

    def test_clang_unoptimised(self) -> None:
        self.check_all("clang", "-O0")

    def test_at_a_fixed_address(self) -> None:
        for case in "index_copies", "three_copies", "null_in_strlen", "zero_divisor":
            with self.subTest(case):
                self.check("causes.c", ["-no-pie", "-fno-pie"], "gcc", case, C_CASES[case])

    def test_stack_protector(self) -> None:
        cases = {"smashed_by_call": Expected(OVERWRITTEN, "the stack canary of smash", "buffer"),
                 "smashed_by_callee": Expected(OVERWRITTEN, "the stack canary of lend_array", "squares")}
        for compiler, level, manner in ("gcc", "-O2", ""), ("clang", "-O0", ""), ("gcc", "-O0", "shy"):
            for case, expected in cases.items():
                with self.subTest(compiler=compiler, level=level, manner=manner, case=case):
                    result = self.check("causes.c", [level, "-fstack-protector-all"], compiler, case, expected, manner)
                    self.assertEqual(result["failure"], "SIGABRT")

    def test_a_stripped_program_has_the_same_culprit(self) -> None:
        full = compile_subject("causes.c", *FLAGS)
        stripped = self.folder / "causes"
        run(["strip", "-o", stripped, full])
        for case in "by_strcpy", "overflow_then_copies", "three_copies", "smashed_by_call", "unset_member":
            with self.subTest(case):
                results = [self.hunt(program, case) for program in (full, stripped)]
                places = [next(frame["offset"] for frame in result["culprit"]["stack"] if frame["module"] == "causes")
                          for result in results]
                self.assertEqual(places[1], places[0])
                self.assertEqual(results[1]["cause"], results[0]["cause"])

    def test_the_chain_is_in_the_trace_that_is_kept(self) -> None:
        chain = self.hunt(compile_subject("causes.c", *FLAGS), "three_copies")["chain"]
        self.assertEqual([event["kind"] for event in chain], ["write", "read"] * 4 + ["signal"])
        self.assertEqual([event["object"] for event in chain[:-1:2]], ["head", "first_copy", "heap", "queue"])
        recorded = {event["seq"]: event for event in events(self.trace, "--from", chain[0]["seq"])}
        for event in chain:
            self.assertEqual({**event, "stack": None}, {**recorded[event["seq"]], "stack": None})

    def test_a_returned_null_names_the_function(self) -> None:
        result = self.hunt(compile_subject("causes.c", *FLAGS), "null_returned")
        self.assertEqual(result["culprit"]["stack"][0]["function"], "look_up")


class LongRuns(HuntTest):
    COMMON = ("index_adds", "index_copies", "by_strcpy", "by_read", "overflow_then_copies", "wild_in_list",
              "three_copies", "from_thread", "through_realloc", "one_of_two_nulls", "null_tail_call",
              "low_byte_cleared", "null_in_strlen", "smashed_by_call", "local_struct", "after_return",
              "overrun_hits_pointer", "read_after_reuse", "unset_member", "zero_divisor", "null_returned",
              "index_past_table", "virtual_after_delete")

    def test_gcc_optimised(self) -> None:
        self.check_narrowly("gcc", "-O2", *self.COMMON, "through_vector", "in_closure", "null_in_comparison",
                            "at_varying_address")

    def test_clang_unoptimised(self) -> None:
        self.check_narrowly("clang", "-O0", *self.COMMON)

    def test_a_program_that_is_too_busy_to_record_whole(self) -> None:
        self.check("causes.c", [], "gcc", "overflow_then_copies", C_CASES["overflow_then_copies"], "busy")
        self.assertLess(info(self.trace)["events"], 10000)


class Output(HuntTest):
    def test_text(self) -> None:
        lines = self.text_of(compile_subject("causes.c", *FLAGS), "index_adds")
        line = marked_line("causes.c", "blame", "index_adds")
        self.assertRegex(lines[0], r"died of SIGSEGV in flush_all causes.c:\d+, calling 0x\w+$")
        self.assertEqual(lines[1], "That pointer was read from meter->flush, which was overwritten:")
        self.assertRegex(lines[2], rf"^  write  meter->flush  flush_counts -> 0x\w+ +add_bytes causes.c:{line}$")
        self.assertEqual(lines[3], "         while indexing meter->counts, 0 bytes past its end")
        self.assertRegex(lines[4], r"^         called from index_adds causes.c:\d+")
        self.assertRegex(lines[-1], r"^Found in \d+ runs. The last trace is ichnaea.trace.$")

    def test_a_write_that_changes_nothing(self) -> None:
        program = compile_subject("idle_stores.c", *FLAGS, "-O0")
        self.assertEqual(self.text_of(program)[1],
                         "That pointer was read from current, which was last set to the value that it already had:")
        lines = self.text_of(program, "overlap")
        self.assertEqual(lines[1], "That pointer was read from record.target, which was overwritten:")
        self.assertRegex(lines[2], r"^  write  record.target  NULL -> 0x\w+ .* via memcpy$")
        culprit = self.hunt(program, "overlap")["culprit"]
        self.assertEqual(int(culprit["old"], 16), 0)

    def test_an_argument_that_is_missing(self) -> None:
        lines = self.text_of(compile_subject("causes.c", *FLAGS, "-O0"), "missing_argument")
        self.assertIn("The value is part of the arguments or the environment that the program was started with.", lines)

    def test_no_culprit_is_named_without_one(self) -> None:
        for case, reason in ("plain_abort", "chose to abort"), ("constant_address", "no write is to blame"):
            with self.subTest(case):
                result = self.hunt(compile_subject("causes.c", *FLAGS), case, status=1)
                self.assertFalse(result["found"])
                self.assertNotIn("culprit", result)
                self.assertIn(reason, result["remark"])

    def test_it_says_how_far_it_got_and_the_next_command_goes_further(self) -> None:
        program = compile_subject("causes.c", *FLAGS)
        result = self.hunt("--runs", 7, program, "three_copies", "shy", status=1)
        self.assertNotIn("culprit", result)
        self.assertIn("--runs", result["obstacle"])
        self.assertIn("queue", [event.get("object") for event in result["chain"]])
        recorded = len(events(self.trace))
        run(["sh", "-c", result["next"]], status=139, cwd=self.folder,
            env={"PATH": f"{ICHNAEA.parent}:{os.environ['PATH']}"})
        self.assertGreater(len(events(self.trace)), recorded)

    def test_another_failure_is_told_as_such(self) -> None:
        program = compile_subject("causes.c", *FLAGS)
        result = self.hunt(program, "fails_elsewhere_later")
        self.assertEqual((result["other_failure"], result["damaged"]), (True, "table[3].on_close"))
        (self.folder / "has_run").unlink()
        self.assertIn("failed in another place", self.text_of(program, "fails_elsewhere_later")[1])
