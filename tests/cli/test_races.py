"""What `races` finds unordered in a trace with --locks, and how it shows that."""

import json
import shutil

from support import compile_subject, events, on_each_backend, rust_compilers
from support.races import RaceTest, causes, line_of, site_of

ORDERS = "--locks -w data -w words"
PAIRS = "--locks -w account --alloc make_job"


@on_each_backend
class Orders(RaceTest):
    def racing_ways(self, source, *arguments, **options):
        ways = self.run_subject(source, ORDERS, *arguments, **options).stdout.splitlines()
        found = self.grades()
        self.assertLessEqual(set(found.values()), {"unordered"})
        names = {f"data.[{index}]": way for index, way in enumerate(ways)}
        return {names.get(field, field) for field in found}, set(ways)

    def test_each_way_orders_and_its_absence_races(self):
        self.assertEqual(self.racing_ways("orders.c")[0], set())
        for fault in ("absent", "early"):
            with self.subTest(fault):
                self.assertEqual(*self.racing_ways("orders.c", fault))

    def test_the_ways_of_cplusplus(self):
        for level in ("-O0", "-O2"):
            with self.subTest(level):
                self.assertEqual(self.racing_ways("orders.cc", flags=["-std=c++20", level])[0], set())
                self.assertEqual(*self.racing_ways("orders.cc", "absent", flags=["-std=c++20", level]))


class OtherCompilers(RaceTest):
    def test_unoptimised_and_clang(self):
        for compiler, level in (("gcc", "-O0"), ("clang", "-O2")):
            with self.subTest(compiler):
                self.run_subject("orders.c", ORDERS, flags=[level], compiler=compiler)
                self.assertEqual(self.grades(), {})

    def test_rust_orders_by_its_atomics_and_is_named_as_a_cause(self):
        compiler = rust_compilers()[0]
        self.run_subject("flags.rs", "--locks --stall -w SHARED", compiler=compiler)
        self.assertEqual(self.grades(), {})
        self.run_subject("flags.rs", "--locks -w SHARED", "race", compiler=compiler)
        race, = self.races()
        self.assertRegex(race["field"], "^loose")
        self.assertIn("rust", causes(race))

    def test_a_library_named_as_llvms_openmp_is_a_cause(self):
        library = compile_subject("races/late_lock.c", "-shared", "-fPIC", name="libomp.so")
        self.run_subject("pairs.c", PAIRS, "locks", flags=["-Wl,--no-as-needed", str(library)])
        self.assertIn("openmp", causes(self.races()[0]))


class Pairs(RaceTest):
    def run_pair(self, name, options=PAIRS):
        self.run_subject("pairs.c", options, name, flags=["-O0", "-fno-builtin"])

    def lines(self, race):
        return [site_of(race[key])["line"] for key in ("first", "second")]

    def test_what_is_no_race(self):
        for name in ("bytes", "over-read", "buffer", "atomics", "queue", "reuse", "references", "copy"):
            with self.subTest(name):
                self.run_pair(name)
                answer = self.answer()
                self.assertEqual(answer["races"], [])
                self.assertGreater(answer["accesses"], 1)

    def test_memory_that_is_reused_or_is_libcs_own(self):
        for name, options in (("stacks", "-w own -w use_stack::local"), ("queue", "--all --stall"),
                              ("streams", "--alloc use_libc -w _IO_2_1_stdout_ -w stream_buffer"),
                              ("reuse", "--alloc make_job --in-place"), ("wait", "-w *mapped")):
            with self.subTest(name):
                self.run_pair(name, f"--locks {options}")
                answer = self.answer()
                self.assertEqual(answer["races"], [])
                self.assertGreater(answer["accesses"], 1)

    def test_what_does_not_order(self):
        for name, field in (("readers", "cents"), ("apart", "cents"), ("relaxed", "cents"), ("barrier", "cents"),
                            ("mixed", "counter")):
            with self.subTest(name):
                self.run_pair(name)
                self.assertEqual(self.grades(), {f"account.{field}": "unordered"})

    def test_processes_race_on_shared_memory(self):
        self.run_pair("processes", "--locks -w *mapped")
        race, = self.races()
        self.assertNotEqual(race["first"]["pid"], race["second"]["pid"])

    def test_a_finding_has_both_accesses_and_their_threads(self):
        self.run_pair("locks")
        race, = self.races()
        self.assertEqual([race[key] for key in ("object", "field", "grade", "count")],
                         ["account", "cents", "unordered", 3])
        self.assertEqual(self.lines(race), [line_of("pairs.c", "the deposit"), line_of("pairs.c", "the refund")])
        self.assertEqual((race["first"]["locks"], race["second"]["locks"]), (["account.lock"], ["other_lock"]))
        for event, thread in zip((race["first"], race["second"]), race["threads"]):
            self.assertEqual([event], events(self.trace, "--from", event["seq"], "--to", event["seq"]))
            self.assertEqual((thread["tid"], thread["creator_tid"]), (event["tid"], event["pid"]))
            self.assertIn("run_both", [frame.get("function") for frame in thread["created_by"]])
        self.assertEqual(causes(race), {"atomics"})
        self.assertRegex(self.ichnaea("races", status=1).stdout,
                         r"(?s)^unordered: account.cents \(3 times\).*at deposit pairs.c:\d+, holding account.lock.*"
                         r"holding other_lock.*They could still be ordered by atomics.*"
                         r"created by thread \d+ at run_both")

    def test_libc_and_the_kernel_act_for_their_caller(self):
        for name, other in (("string", "the measuring"), ("kernel", "the reading")):
            with self.subTest(name):
                self.run_pair(name)
                race, = self.races()
                self.assertEqual(race["field"], "name")
                self.assertEqual(self.lines(race), [line_of("pairs.c", "the copying"), line_of("pairs.c", other)])

    def test_a_free_races_with_an_access_before_or_after_it(self):
        for name, key in (("free", "second"), ("freed", "first")):
            with self.subTest(name):
                self.run_pair(name)
                race, = self.races()
                self.assertEqual((race["field"], race[key]["kind"]), ("result", "unwatch"))
                self.assertEqual(site_of(race[key])["line"], line_of("pairs.c", "the freeing"))
                self.assertIn("make_job", [frame.get("function") for frame in race["allocated_by"]])
        self.assertRegex(self.ichnaea("races", status=1).stdout, "(?s)frees the block.*allocated at make_job")

    def test_report_names_the_lock_and_what_lacks_it(self):
        self.run_pair("locks")
        rows = json.loads(self.ichnaea("report", "--by", "field", "--json").stdout)["rows"]
        cents, = (row for row in rows if row.get("field") == "cents")
        self.assertEqual((cents["guard"], cents["guarded"]), ("account.lock", 5))
        self.assertEqual([(site["site"]["function"], site["reads"], site["writes"], site["races"])
                          for site in cents["unguarded"]], [("refund", 0, 3, True), ("main", 1, 0, False)])
        self.assertRegex(self.ichnaea("report", "--by", "field").stdout,
                         r"account.cents is guarded by account.lock in 5 of 9 accesses\n"
                         r" +without it: refund pairs.c:\d+, 3 writes, in a race")
        self.run_pair("readers")
        self.assertIn("account.cents needs a lock, and has none", self.ichnaea("report", "--by", "field").stdout)

    def test_a_lock_that_is_found_late_explains_only_what_it_guards(self):
        self.run_subject("late_lock.c", "--locks -w guarded -w unguarded")
        answer = self.answer()
        race, = answer["races"]
        self.assertEqual(race["object"], "unguarded")
        self.assertIn("futex", causes(race))
        self.assertRegex(" ".join(answer["limits"]), "leaves out 1 unordered pair")


class Filters(RaceTest):
    def test_they_narrow_the_findings_and_not_the_order(self):
        self.run_subject("orders.c", ORDERS)
        self.assertEqual(self.races("--object", "data"), [])
        self.run_subject("orders.c", ORDERS, "absent")
        self.assertEqual(self.races("--object", "words"), [])
        self.assertEqual(set(self.grades("--field", "data[3]", "--field", "+20/4")), {"data.[3]", "data.[5]"})
        self.assertIn("it has data, words", self.ichnaea("races", "--object", "date", status=2).stderr)
        self.assertIn("--help", self.ichnaea("races", "--tid", 1, status=2).stderr)

    def test_a_trace_needs_neither_its_binary_nor_its_source(self):
        program = shutil.copy(compile_subject("races/orders.c"), self.folder)
        self.record(*ORDERS.split(), "--", program)
        (self.folder / "orders").unlink()
        self.assertEqual(self.races(), [])


class Crowds(RaceTest):
    def test_many_threads_and_locks(self):
        self.run_subject("crowd.c", "--locks -w total -w setting", 300, 20)
        self.assertEqual(self.races(), [])
        self.run_subject("crowd.c", "--locks -w total -w setting", 300, 20, "race")
        self.assertEqual(self.grades(), {"total": "unordered"})
