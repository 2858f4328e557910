"""The options of `record` that `hunt` rests on: --all, --holders, and probes at any instruction."""

import re

from support.case import TestCase, on_each_backend
from support.paths import ICHNAEA
from support.process import run
from support.subjects import compile_subject
from support.traces import events, info, value

TOTAL = str(sum(range(100)))


@on_each_backend
class WideRecordings(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = compile_subject("everything.c", "-pthread")

    def record_in_place(self, *options: object) -> list[str]:
        command = ["setarch", "-R", ICHNAEA, "record", *self.backend_options, *options, "--", self.program]
        return run(command, cwd=self.folder).stdout.split()

    def marked_stores(self) -> dict[int, str]:
        stores = [event for event in events(self.trace, "--kind", "write")
                  if event["size"] == 8 and event["stack"][0].get("file", "").endswith("everything.c")]
        return {value(event["new"]): event["object"] for event in stores if 0x7001 <= value(event["new"]) <= 0x7007}

    def load_in_fetch(self) -> str:
        listing = run(["objdump", "-d", "--disassemble=fetch", self.program]).stdout
        load = re.search(r"^ *(\w+):.*mov +0x8\(%rdi\),%rax", listing, re.MULTILINE)
        assert load is not None, listing
        return f"everything+0x{load[1]}"

    def test_all_has_every_kind_of_memory(self) -> None:
        self.assertEqual(self.record("--all", self.program).stdout.split()[2], TOTAL)
        self.assertEqual(self.marked_stores(), {0x7001: "(stack)", 0x7002: "variable", 0x7003: "heap",
                                                0x7004: "(mapping)", 0x7005: "(mapping)", 0x7006: "own",
                                                0x7007: "heap"})
        self.assertTrue(info(self.trace)["complete"])

    def test_holders_are_only_those_of_the_addresses(self) -> None:
        variable, block, _ = self.record_in_place("--holders", "-w", "variable")
        self.record_in_place("--holders", "-w", f"{variable}/8", "-w", f"{block}/8")
        self.assertEqual(self.marked_stores(), {0x7002: "variable", 0x7003: "heap"})
        self.assertEqual({event["object"] for event in events(self.trace, "--kind", "unwatch")
                          if event["cause"] == "free"}, {"heap"})

    def test_a_probe_on_a_load_has_its_address_and_value(self) -> None:
        _, block, total = self.record_in_place("--probe", self.load_in_fetch())
        start = int(block, 16) - 16
        self.assertEqual(total, TOTAL)
        self.assertEqual([hit["args"][:3] for hit in events(self.trace)], [[start + 8, i, start] for i in range(100)])

    def test_probes_with_values_keep_only_those_hits(self) -> None:
        load = self.load_in_fetch()
        self.record("--probe", f"{load}=0x40", "--probe", f"{load}=7", self.program)
        self.assertEqual([hit["args"][1] for hit in events(self.trace)], [7, 0x40])


class Refusals(TestCase):
    def test_bad_requests_name_the_remedy(self) -> None:
        program = compile_subject("everything.c", "-pthread")
        for options, remedy in ((["--holders"], "-w 0x"), (["--all", "--misuse"], "give only one"),
                                (["--probe", "everything+0x1"], "objdump -d"),
                                (["--probe", "everything+0x1000=x"], "MODULE+0xOFFSET=VALUE")):
            with self.subTest(options):
                self.assertIn(remedy, self.record(*options, program, status=125).stderr)
        self.assertIn("must see the program start", self.record("--all", "-p", 1, status=125).stderr)
