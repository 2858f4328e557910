"""SPECs that are written as gdb's expressions, and those that lead into the containers of C++ and other languages."""

import os
import re
import signal

from support import ICHNAEA, TestCase, accesses, compile_subject, info, run
from support.machine import needs_program
from support.paths import SUBJECTS
from support.running import LiveTest, read_line
from support.subjects import rust_compilers
from support.traces import value


class ExpressionCase(TestCase):
    def writes(self, program, *specs):
        """For each object's name, its sizes and the values other than 0 that were written to it."""
        self.record("--writes", *(word for spec in specs for word in ("-w", spec)), "--", program)
        summary = info(self.trace)
        self.assertTrue(summary["complete"], summary["reasons"])
        found = {item["name"]: [] for item in summary["objects"]}
        for event in accesses(self.trace):
            if value(event["new"]) != 0:
                found[event["object"]].append(value(event["new"]))
        return found

    def expect(self, program, expected):
        self.assertEqual(self.writes(program, *expected), expected)

    def log(self, program, spec):
        self.writes(program, spec)
        return self.ichnaea("log").stdout

    def sizes(self, program, spec):
        return [int(size) for size in re.findall(r" watch .* (\d+) bytes? at", self.log(program, spec))]

    def refused(self, program, cases, flag="-w"):
        self.trace.unlink(missing_ok=True)
        for spec, phrase in cases:
            with self.subTest(spec):
                self.assertIn(phrase, self.record(flag, spec, "--", program, status=125).stderr)
                self.assertFalse(self.trace.exists())


def expressions(*flags, compiler="gcc"):
    return compile_subject("expressions.c", "-O0", *flags, compiler=compiler)


class Debugger(ExpressionCase):
    def test_slices_sums_and_constants(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                self.expect(expressions(compiler=compiler), {
                    "cells[3]@2": [103, 104], "cells[14..]": [114, 115], "cells[..1]": [100, 101], "*cells@1": [100],
                    "cells[2*4+1]": [109], "*(cells+3)": [103], "(&cells[4])[-2]": [102], "cells[BLUE * 2]": [104],
                    "*cells@COLOURS": [100, 101, 102], "grid[1][2..3]": [206, 207], "*grid[2]": [208],
                    "grid[1]@2": list(range(204, 212)), "numbers[3..4]": [803, 813, 804], "*(numbers+1)@1": [801],
                    "'expressions.c'::depth": [600], "expressions.c::depth": [600],
                })

    def test_casts(self):
        self.expect(expressions(), {
            "((struct entry *)opaque)->hits": [700], "((entry_pointer)opaque)[1].key": [701],
            "*(int *)((char *)opaque + 16)": [701], "*(int (*)[2])opaque": [700], "{int}&table[1].hits": [411],
            "*(int *)cells": [100], "**(int **)&table[2].spare": [422], "*(struct entry *)opaque": [700],
            "*(int *)(opaque+4)": [700],
        })

    def test_addresses_with_and_without_debug_info(self):
        for flag in ("-g", "-g0"):
            with self.subTest(flag):
                program = expressions("-no-pie", flag)
                cells = "0x" + re.search(r"(\w+) B cells", run(["nm", program]).stdout).group(1)
                self.expect(program, {f"*{cells}": [100], f"*(unsigned *)({cells} + 8)": [102],
                                      f"((int *){cells})[5]": [105], f"*(int *){cells}@2": [100, 101],
                                      "((int *)&cells)[7]": [107], "((int *)numbers)[1]": [801]})
                self.assertIn("0 -> 100", self.log(program, f"*(int *){cells}"))

    def test_slices_keep_their_indices(self):
        for spec, printed in [("cells[3]@1", "cells[3] 0 -> 103"), ("cells[3..4]", "cells[3] 0 -> 103"),
                              ("cells[3]/8", "cells[3] 0 -> 103"), ("grid[1..2]", "grid[1][0] 0 -> 204"),
                              ("grid[2]", "grid[2][0] 0 -> 208")]:
            with self.subTest(spec):
                self.assertIn(printed, self.log(expressions(), spec))

    def test_each_element_is_an_object(self):
        for spec, expected in {
            "table[*].key": {"table[0].key": [400], "table[1].key": [401], "table[2].key": [402]},
            "*table[1..2].spare": {"*table[1].spare": [421], "*table[2].spare": [422]},
            "grid[1..2][0..1]": {"grid[1][0..1]": [204, 205], "grid[2][0..1]": [208, 209]},
            "shelf->entries[*].key": {"shelf->entries[0].key": [], "shelf->entries[1].key": [1001]},
            "entries[*].hits": {"entries[0].hits": [], "entries[1].hits": [1101], "entries[2].hits": [1102]},
        }.items():
            with self.subTest(spec):
                self.assertEqual(self.writes(expressions(), spec), expected)

    def test_as_many_elements_as_are_allowed(self):
        found = self.writes(expressions(), "huge[..65535].key")
        self.assertEqual((len(found), found["huge[65535].key"]), (65536, [500]))

    def test_a_variable_gives_the_count(self):
        self.expect(expressions(), {"*numbers@count": [801, 813], "*list->items@list->length": [900]})

    def test_refusals_give_a_form_that_works(self):
        self.refused(expressions(), [
            ("cells[3:13]", "[3..12]"), ("cells[3..16]", "0 to 15"), ("cells[5..3]", "is empty"),
            ("cells[count]", "write the number"), ("cells(3)", "cells[2]"), ("grid[1,2]", "grid[1][2]"),
            ("cells[0]@count", "write a number"), ("cells[0]@0", "at least 1"), ("cells+3", "*(p + 3)"),
            ("huge[*].key", "[0..65535]"), ("*entries[*].spare", "[0..9]"), ("(int *)opaque", "put * before it"),
            ("*(int *)count", "put & before it"), ("(char)count", "put & before it"), ("*opaque@4", "*(int *)p@10"),
            ("*(struct entyr *)opaque", "symbols --types"), ("*(int *)16", "no program can have memory"),
        ])
        self.refused(expressions(), [("*numbers@count==3", "one element")], flag="--break")


def containers(compiler="gcc"):
    return compile_subject("library_containers.cc", "-O0", "-std=c++17", compiler=compiler)


class Cxx(ExpressionCase):
    def test_references_elements_and_targets(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                self.expect(containers(compiler), {
                    "alias": [1, 2, 3], "*alias": [1, 2, 3], "holder.out": [1, 2, 3], "fixed[1]": [5], "*fixed": [5],
                    "fixed[Slot::Second]": [5], "numbers[2]": [12, 13], "*numbers": [10, 11, 12, 13],
                    "numbers_alias[1..2]": [11, 12, 13], "numbers[0]@2": [10, 11], "rows[1][2]": [30, 31],
                    "stack[1]": [45], "*pooled": [50, 52], "*name": [ord("a"), ord("z")], "name[30]": [ord("z")],
                    "*view": [ord("C")], "*maybe": [70], "chosen->value": [71], "owned->value": [80, 82],
                    "owned->edges[1]": [81], "block[2]": [85], "*block": [85], "shared->value": [90],
                    "((Both *)second_base)->own": [96], "static_cast<Both *>(base)->right": [95],
                    "base->_vptr.Left": [],
                })

    def test_contents_move_on_and_have_the_capacitys_size(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                self.assertEqual(self.sizes(containers(compiler), "*numbers"), [12, 400])
                self.assertEqual(self.sizes(containers(compiler), "*name"), [16, 41])
                self.assertEqual(self.sizes(containers(compiler), "*pooled"), [8, 16])

    def test_an_element_that_the_vector_lacks_is_not_watched(self):
        self.assertEqual(self.writes(containers(), "tiny[2]"), {})

    def test_each_element_of_a_vector(self):
        self.assertEqual(self.writes(containers(), "nodes[*].value"), {"nodes[0].value": [40], "nodes[1].value": [41]})
        self.assertEqual(self.writes(containers(), "rows[0..1][2]"), {"rows[1][2]": [30, 31]})

    def test_a_container_names_the_spec_for_its_contents(self):
        for spec, advice in [("numbers", "-w '*numbers'"), ("owned", "-w '*owned'"), ("ages", "--alloc")]:
            self.assertIn(advice, self.record("-w", spec, "--", containers()).stderr)
        self.assertNotIn("elsewhere", self.record("-w", "fixed", "--", containers()).stderr)

    def test_refusals(self):
        self.refused(containers(), [
            ("flags[0]", "vector<bool>"), ("*ages", "--alloc"), ("owned.value", "use ->"), ("fixed[4]", "0 to 3"),
            ("nodes.value", "choose an element"), ("nodes->value", "choose an element"), ("numbers[-1]", "from 0"),
            ("numbers.data()", "*NAME"),
        ])


class Breaks(LiveTest):
    def test_a_value_is_compared_with_the_target_or_the_element(self):
        recorder = self.start(ICHNAEA, "record", "--break", "alias=2", "--break", "nodes[*].value>40", containers())
        while line := read_line(recorder.stderr):
            if stopped := re.search(r"kill -CONT (\d+)", line):
                os.kill(int(stopped[1]), signal.SIGCONT)
        recorder.finish()
        self.assertEqual([(event["object"], value(event["new"])) for event in accesses(self.trace) if "break" in event],
                         [("alias", 2), ("nodes[1].value", 41)])


class OtherLanguages(ExpressionCase):
    def test_rust(self):
        for compiler in rust_compilers():
            with self.subTest(compiler):
                program = compile_subject("rust_places.rs", compiler=compiler)
                self.expect(program, {
                    "PAIR.1.0": [1], "rust_places::LIST[1]": [11, 12], "*LIST": [10, 11, 12], "*TEXT": [ord("a")],
                    "*WINDOW": [20], "WINDOW[1]": [20], "TABLE[3]": [21], "BOXED.limit": [30], "*BOXED": [30],
                    "BOXED.Some.0.limit": [30], "SLICE[2]": [35], "*SHARED": [40], "BUFFER.Items.0[0]": [51],
                    "LOCKED.value": [60], "*LOCKED": [60], "DEPTH": [70], "SEEN[1]": [80],
                })
                self.refused(program, [("QUEUE[0]", "--alloc"), ("PAIR.2", "no member '2'"),
                                       ("LOCKED.limt", "did you mean 'limit'")])

    def test_fortran(self):
        program = compile_subject("fortran_places.f90")
        self.expect(program, {
            "m": [2, 3, 4], "M(0,3)": [2], "m(:,3)": [2, 3], "a(3)": [5], "a(4:5)": [40, 41], "u": [10, 11, 12],
            "*u": [10, 11, 12], "u(2)": [10, 11], "u(-3:0)": [12], "g": [20, 21, 22], "g(1,3)": [21],
            "g(:,3)": [21, 22], "single": [30], "every_other(2)": [40], "Cells(2)%TEMP": [50],
            "cells(2)%marks": [51], "cells(2)%marks(3)": [51], "w%temp": [60], "word(3:3)": [ord("X")],
            "any_cell%temp": [70], "mark::part(2)": [80],
        })
        self.assertEqual(self.sizes(program, "u"), [20, 24])
        self.assertEqual(self.sizes(program, "text"), [5])
        self.assertRegex(self.log(program, "g"), r"g#1\(1,2\) \S+ -> 20")
        self.assertIn("m(0,3) 0 -> 2", self.log(program, "m(:,3)"))
        self.assertRegex(self.log(program, "g(:,3)"), r"\(1,3\) \S+ -> 21")
        self.refused(program, [("m[0][3]", "m(0,3)"), ("m(0)", "m(0,:)"), ("m(2,3)", "-1 to 1"), ("a(0)", "1 to 10"),
                               ("a(1,2)", "too many"), ("a(1:9:2)", "stride"), ("g(0:1,2:3)", "whole columns")])

    def test_fortran_elements_with_gaps_between_them(self):
        program = compile_subject("fortran_places.f90")
        self.assertEqual(self.writes(program, "m(0,3:4)"), {"m(0,3)": [2], "m(0,4)": [4]})
        self.assertEqual(self.writes(program, "g(1,:)"), {"g(1,2)": [20], "g(1,3)": [21]})
        self.assertEqual(self.writes(program, "every_other(*)")["every_other(2)"], [40])
        self.record("-w", "every_other", "--", program)
        self.assertIn("were not contiguous", " ".join(info(self.trace)["reasons"]))
        self.assertEqual(accesses(self.trace), [])

    def test_go(self):
        self.expect(compile_subject("go_places.go"), {
            "main.counter": [1], "main.server.Limit": [2], "server.Limits.Limit": [2], "main.current.Limit": [3],
            "main.list[1]": [4], "*list": [4],
        })

    @needs_program("gnatmake")
    def test_ada(self):
        run(["gnatmake", "-q", "-g", SUBJECTS / "ada_places.adb"], cwd=self.folder)
        self.expect("./ada_places", {"Ada_Stock.Levels(6)": [1], "ada_stock.grid(2,-1)": [2],
                                     "Ada_Stock.Spare(4)": [3], "*Ada_Stock.Spare": [3]})
        self.refused("./ada_places", [("Ada_Stock.Flags(3)", "packed into bits"), ("Ada_Stock.Levels(4)", "5 to 9")])
