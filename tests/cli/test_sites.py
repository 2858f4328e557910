"""--alloc, --ignore, --call and --probe find the code that they name."""

import json

from support import TestCase, accesses, compile_subject, events, info
from support.subjects import source_line
from support.traces import value

COMPILERS = ("gcc", "clang")


def line(marker):
    return f"allocating.c:{source_line('allocating.c', f'line: {marker}')}"


class AllocationSites(TestCase):
    def sizes(self, *arguments):
        self.record(*arguments)
        return sorted(item["size"] for item in info(self.trace)["objects"])

    def test_functions_and_lines(self):
        sites = {"make_plain": [16, 24], "make_inlined": [48, 56], "make_by_tail_call": [32, 40],
                 "make_by_two_tail_calls": [40], line("plain"): [24], line("inlined"): [48], line("tail"): [32, 40]}
        for compiler in COMPILERS:
            for site, sizes in sites.items():
                with self.subTest(compiler=compiler, site=site):
                    program = compile_subject("allocating.c", compiler=compiler)
                    self.assertEqual(self.sizes("--alloc", site, program), sizes)
                    self.assertEqual({item["name"] for item in info(self.trace)["objects"]}, {site})

    def test_sizes(self):
        program = compile_subject("allocating.c")
        self.assertEqual(self.sizes("--alloc", "main", "--alloc-size", "24", program), [24])
        self.assertEqual(self.sizes("--alloc", "main", "--alloc-size", "32:48", "--in-place", program), [32, 40, 48])

    def test_a_line_without_code_names_its_neighbours(self):
        result = self.record("--alloc", line("empty"), compile_subject("allocating.c"), status=125)
        self.assertIn(line("inlined"), result.stderr)
        self.assertFalse(self.trace.exists())


class Ignoring(TestCase):
    def test_plain_inlined_and_library_functions(self):
        for compiler in COMPILERS:
            for name, left in [("touch_plain", {1, 2}), ("touch_inl*", {2, 3}), ("touch_by_tail_call", {1, 3}),
                               ("memset", {1, 3})]:
                with self.subTest(compiler=compiler, name=name):
                    self.record("-w", "shared/1", "--ignore", name, compile_subject("allocating.c", compiler=compiler))
                    self.assertEqual({value(event["new"]) for event in accesses(self.trace)}, left)


class Calls(TestCase):
    def calls(self, *arguments):
        self.record(*arguments)
        return [(event["name"], event["args"][0]) for event in events(self.trace, "--kind", "call")]

    def test_overlapping_patterns_trace_a_function_once(self):
        self.assertEqual(self.calls("--call", "make_pl*", "--call", "make_plain", compile_subject("allocating.c")),
                         [("make_plain", 16), ("make_plain", 24)])

    def test_a_demangled_name(self):
        self.assertEqual(self.calls("--call", "app::visit", compile_subject("named_classes.cc")), [("app::visit", 13)])

    def test_a_function_that_the_loader_chooses(self):
        self.record("--call", "memset", compile_subject("allocating.c"))
        self.assertIn([2, 64], [event["args"][1:3] for event in events(self.trace, "--kind", "call")])

    def test_no_match_says_why(self):
        program = compile_subject("allocating.c")
        self.assertIn("'make_plain'", self.record("--call", "make_plane", program, status=125).stderr)
        self.assertIn("inlined everywhere", self.record("--call", "make_inlined", program, status=125).stderr)


class Probes(TestCase):
    def fired(self):
        return [(event["name"], event["args"]) for event in events(self.trace, "--kind", "probe")]

    def test_every_form_of_argument(self):
        for flags in ([], ["-no-pie"]):
            with self.subTest(flags):
                self.record("--probe", "shop:*", compile_subject("probed.c", *flags))
                self.assertEqual(self.fired(), [("shop:registers", [-0x1234, 0xed, 0x1ff, -1]),
                                                ("shop:constants", [-5, 16]),
                                                ("shop:in__memory", [-200, 300, 100, -200]), ("shop:guarded", [])])

    def test_a_dash_stands_for_two_underscores(self):
        self.record("--probe", "in-memory", compile_subject("probed.c"))
        self.assertEqual([name for name, _ in self.fired()], ["shop:in__memory"])

    def test_malformed_notes_are_reported(self):
        program = compile_subject("probed.c", "-DMALFORMED")
        for result in (self.record("--probe", "shop:*", program), self.ichnaea("probes", program)):
            self.assertRegex(result.stderr, "shop:misplaced.*malformed")
            self.assertRegex(result.stderr, "shop:garbled.*cannot be read")
        self.assertEqual(dict(self.fired())["shop:garbled"][1], 7)

    def test_no_match_lists_what_exists(self):
        result = self.record("--probe", "shop:checkout", compile_subject("probed.c"), status=125)
        self.assertIn("shop:registers, shop:constants", result.stderr)

    def test_a_libc_without_probes_points_to_calls(self):
        if self.ichnaea("probes", "/lib/x86_64-linux-gnu/libc.so.6", status=None).stdout:
            self.skipTest("this libc has probes")
        self.assertRegex(self.record("--probe", "libc:memory_*", "true", status=125).stderr, "built without.*--call")

    def test_listing(self):
        lines = self.ichnaea("probes", "--json", compile_subject("probed.c")).stdout.splitlines()
        probes = {probe["name"]: probe for probe in map(json.loads, lines)}
        self.assertEqual(list(probes), ["shop:constants", "shop:guarded", "shop:in__memory", "shop:registers"])
        self.assertEqual(probes["shop:constants"]["arguments"], "-4@$-5 8@$0x10")
        self.assertEqual([name for name, probe in probes.items() if "semaphore" in probe], ["shop:guarded"])
