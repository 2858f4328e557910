"""--call shows each argument and result as the ABI passes it, or as unknown."""

import fnmatch
import re

from support import TestCase, compile_subject, events

BUILDS = [(compiler, level) for compiler in ("gcc", "clang") for level in ("-O0", "-O2")]


class CallValues(TestCase):
    def calls(self):
        """A line for each call, with its result."""
        text = self.ichnaea("log", "--raw", "--kind", "call,return").stdout
        entries = re.findall(r" call +(.*\))  ", text)
        results = re.findall(r" return +.*?((?: = .*)?) \[[\d.]+ .?s\]", text)
        self.assertEqual(len(entries), len(results))
        return [entry + result for entry, result in zip(entries, results)]

    def check(self, program, *options):
        expected = self.record("--call", "t_*", *options, program).stdout.splitlines()
        found = self.calls()
        self.assertEqual(len(found), len(expected), found)
        self.assertEqual([(line, glob) for line, glob in zip(found, expected) if not fnmatch.fnmatchcase(line, glob)],
                         [])

    def test_c_types(self):
        for compiler, level in BUILDS:
            with self.subTest(compiler=compiler, level=level):
                self.check(compile_subject("passing.c", level, compiler=compiler))

    def test_each_way_of_recording(self):
        for options in (["--no-patch"], ["--backend", "mprotect"], ["--ring", "1M"]):
            with self.subTest(options):
                self.check(compile_subject("passing.c", "-O2"), *options)

    def test_cxx_classes(self):
        for compiler, *flags in [*BUILDS, ("gcc", "-O0", "-gdwarf-4", "-fdebug-types-section"), ("gcc", "-flto"),
                                 ("gcc", "-gsplit-dwarf"), ("clang", "-O0", "-fdebug-types-section")]:
            with self.subTest(compiler=compiler, flags=flags):
                self.check(compile_subject("passing_classes.cc", "-std=c++17", *flags, compiler=compiler))

    def test_each_variant_of_a_constructor_has_its_own_arguments(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                self.record("--call", "Middle::*Middle",
                            compile_subject("passing_classes.cc", "-std=c++17", "-O0", compiler=compiler))
                shown = [[re.sub(r"^0x7f.*", "stack", str(argument["value"])) for argument in call["arguments"]]
                         for call in events(self.trace, "--kind", "call")]
                self.assertEqual(shown[:4], [["stack", "5"], ["stack", "&VTT for Leaf+8", "6"],
                                             ["stack", "&VTT for Leaf+8"], ["stack"]])

    def test_changed_interfaces_are_right_or_unknown(self):
        for compiler, *flags in [*BUILDS, ("gcc", "-O3"), ("clang", "-O3"), ("gcc", "-flto"), ("gcc", "-gdwarf-4")]:
            with self.subTest(compiler=compiler, flags=flags):
                self.record("--call", "t_*", compile_subject("passing_clones.c", *flags, compiler=compiler))
                calls = events(self.trace, "--kind", "call")
                self.assertEqual(len(calls), 14)
                for call in calls:
                    for argument in call["arguments"]:
                        name, value = argument["name"], argument["value"]
                        if name == "box":
                            self.assertRegex(value or "0x7f", "^0x7f")
                        elif name == "is_7" and call["name"] != "t_windows":
                            self.assertEqual(value, 7, call["name"])
                        else:
                            self.assertIn(value, (int(name[3:]), None), call["name"])
                results = {event["result"] for event in events(self.trace, "--kind", "return")}
                self.assertLessEqual(results, {35} if "-O0" in flags else {35, None})

    def test_json_keeps_integers_in_their_places(self):
        self.record("--call", "t_mixed", "--call", "t_floats", "--call", "t_nothing", compile_subject("passing.c"))
        _, floats, mixed, returned, _, nothing = events(self.trace)[:6]
        self.assertEqual((mixed["args"], mixed["parameters"]), ([3], [{"name": "after", "type": "int", "value": 3}]))
        self.assertEqual([argument["value"] for argument in mixed["arguments"]], [{"weight": 1.5, "count": 2}, 3, 4])
        self.assertEqual((returned["result"], nothing["void"]), ({"weight": 5.5, "count": 5}, True))
        self.assertAlmostEqual(floats["result"], -3.4, places=6)

    def test_without_types_the_registers_are_shown(self):
        for flag in ("-g0", "-g1"):
            with self.subTest(flag):
                self.record("--call", "t_many", compile_subject("passing.c", flag))
                self.assertEqual(self.calls()[0], "t_many(1, 2, 3, 4, 5, 6) = 22")

    def test_no_values_keeps_memory_out(self):
        self.record("--no-values", "--call", "t_big", compile_subject("passing.c"))
        self.assertEqual(self.calls()[0], "t_big(before=1, b=<unknown>, after=5) = <unknown>")

    def test_what_strict_dwarf_4_cannot_tell_is_unknown(self):
        program = compile_subject("passing_classes.cc", "-std=c++17", "-O0", "-gdwarf-4", "-gstrict-dwarf")
        self.record("--call", "t_defaults", program)
        self.assertEqual(self.calls(), ["t_defaults(value=<unknown>, after=<unknown>) = <unknown>"])
