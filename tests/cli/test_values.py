"""Types, fields and values as the reading commands show them."""

import json
import re

from support import accesses, compile_subject, rust_compilers
from support.recordings import ReadingTest


class ValueTest(ReadingTest):
    def record_program(self, program, *options):
        self.trace.unlink(missing_ok=True)
        self.record(*options, "--", program)

    def changes(self, *filters):
        return self.ichnaea("log", "--changes", *filters).stdout

    def shown(self, operand, *options):
        rows = self.ichnaea("show", operand, *options).stdout.splitlines()[1:]
        return dict(re.split(r"  +", row.strip())[:2] for row in rows)

    def fields(self, *filters):
        return [event.get("field") for event in accesses(self.trace, "--changes", *filters)]

    def check(self, policy, status=0):
        (self.folder / "policy").write_text(policy + "\n")
        result = self.ichnaea("check", "--policy", "policy", status=status)
        return result.stdout + result.stderr

    def assert_has(self, text, *parts):
        for part in parts:
            self.assertIn(part, text)

    def assert_learned_policy_holds(self, *rules):
        policy = self.ichnaea("check", "--learn").stdout
        self.assert_has(policy, *rules)
        self.check(policy)


class CxxLibrary(ValueTest):
    def record_shelf(self, *flags, compiler="gcc"):
        program = compile_subject("library_values.cc", "-std=c++17", *(flags or ["-O0"]), compiler=compiler)
        self.record_program(program, "-w", "shelf", "-w", "title", "-w", "index_of")

    def test_values(self):
        for compiler, *flags in (("gcc", "-O0"), ("clang", "-O0"), ("gcc", "-O0", "-fdebug-types-section")):
            with self.subTest(compiler=compiler, flags=flags):
                self.record_shelf(*flags, compiler=compiler)
                log = self.changes()
                self.assert_has(
                    log, 'title "" -> "brief"', 'title "brief" -> "bXief"', "title.length 0 -> 5",
                    "title.capacity 15 -> 34", 'shelf.label "" -> "top"', "shelf.weights.size 0 -> 3",
                    "shelf.weights.capacity 0 -> 3", "shelf.weights.size 3 -> 2", "shelf.names.size 0 -> 1",
                    "shelf.slots[2] 0 -> 1", "shelf.limit empty -> 5", "shelf.limit 5 -> empty",
                    "shelf.wide.cells[1] 0 -> 3", "shelf.owned NULL -> 0x", "shelf.shared NULL -> 0x")
                self.assertNotIn("._M_", self.changes("--object", "shelf", "--object", "title"))
                rows = self.shown("shelf")
                self.assertEqual([rows[name] for name in ("label", "weights.size", "limit", "sum")],
                                 ['"top"', "2", "empty", "&total (reference)"])

    def test_an_optimised_string_is_not_read_as_its_other_member(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler=compiler):
                self.record_shelf("-O2", compiler=compiler)
                self.assertEqual(re.findall(r"capacity (\d+) -> (\d+)", self.changes("--object", "title")),
                                 [("15", "34")])

    def test_json_keeps_the_members_own_names(self):
        self.record_shelf()
        store, = accesses(self.trace, "--changes", "--field", "slots[2]")
        self.assertEqual((store["field"], store["plain_field"]), ("slots._M_elems[2]", "slots[2]"))
        self.assertEqual(self.fields("--field", "weights._M_impl._M_start"), ["weights._M_impl._M_start"])
        self.assertEqual(self.fields("--field", "weights.data"), ["weights._M_impl._M_start"])
        decoded = [event["decoded"][0] for event in accesses(self.trace, "--changes", "--object", "title")]
        self.assertIn({"field": "_M_local_buf", "old": "brief", "new": "bXief"}, decoded)
        self.assertEqual([value["new"] for value in decoded if value["field"] == "_M_allocated_capacity"], [34])
        self.assertIn("slots._M_elems[2]", [row.get("field") for row in self.answer("report", "--by", "field")["rows"]])
        self.assertIn("shelf.slots[2]", self.ichnaea("report", "--by", "field").stdout)

    def test_policies_take_both_names(self):
        self.record_shelf()
        for target in ("shelf.slots[2]", "shelf.slots._M_elems[2]", "shelf.weights._M_impl._M_finish", "title.length"):
            self.check(f"write {target}:", status=1)
        self.check("write shelf.slots[1]: under Shelf::Shelf")
        self.assertIn("it has data, size, capacity", self.check("write shelf.weights.nope:", status=2))
        self.assert_learned_policy_holds("write shelf.label.data:")

    def test_names_are_short_only_for_people(self):
        self.record_shelf()
        log = self.ichnaea("log", "--stacks").stdout
        self.assert_has(log, "title: std::string,", "index_of: std::map<std::string, std::vector<int>>,",
                        "set_slot<std::vector<std::string>>")
        self.assertNotIn("char_traits<char>,", log)
        self.assertIn("std::allocator<int>", self.answer("show", "index_of")["objects"][0]["type"])

    def test_the_viewer_has_whole_values(self):
        self.record_shelf()
        self.ichnaea("export", "-o", "page.html")
        self.assert_has((self.folder / "page.html").read_text(), "size=3, capacity=3}", json.dumps('"bXief"'))


class Rust(ValueTest):
    def test_values(self):
        for compiler in rust_compilers():
            with self.subTest(compiler=compiler):
                self.record_program(compile_subject("rust_values.rs", compiler=compiler), "-w", "STATE")
                self.assert_has(
                    self.changes(), "STATE.pair.1 0 -> 4", "STATE.shape Rect{w=2, h=3} -> Rect{w=2, h=9}",
                    "STATE.packet Idle -> Halves(...)", "STATE.packet.Halves.0[19] 0 -> 7",
                    "STATE.boxed None -> Some(0x", "STATE.nested None -> Some(Some(true))", "STATE.list.len 0 -> 1",
                    "STATE.cell 0 -> 6", "STATE.hits 0 -> 1", "STATE.done false -> true")
                rows = self.shown("STATE")
                self.assertEqual([rows[name] for name in ("count", "text.len", "word.len", "letter", "key")],
                                 ["Some(5)", "2", "5", "233 'é'", "<dead0001>"])
                for spelling in ("pair.1", "pair.__1"):
                    self.assertEqual(self.fields("--field", spelling), ["pair.1"])
                last = accesses(self.trace, "--changes", "--field", "shape.Rect.h")[-1]
                self.assertEqual(last["decoded"],
                                 [{"field": "shape", "old": "Rect{w=2, h=3}", "new": "Rect{w=2, h=9}"}])
                self.assert_learned_policy_holds()


class Fortran(ValueTest):
    def setUp(self):
        super().setUp()
        self.record_program(compile_subject("fortran_values.f90"), "-w", "grid")

    def test_values(self):
        log = self.changes()
        self.assert_has(log, "grid.m(2,3) 0 -> 23", "grid.m(3,2) 0 -> 32", "grid.around(-1) 0 -> 5",
                        'grid.tag "none" -> "edge"', "grid.ready false -> true", "grid.z.im 0.0 -> 2.0")
        self.assertRegex(log, r"grid\.quad <0+> -> <0+80ff3f>")
        self.assertRegex(log, r"grid\.extra\+0/8 0x0 -> 0x")
        self.assertNotIn("extra(", log)

    def test_any_spelling_names_a_field(self):
        for spelling in ("m(2,3)", "M(2, 3)", "grid%m(2,3)", "GRID.m(2,3)", "m(2,*)"):
            self.assertEqual(self.fields("--field", spelling), ["m(2,3)"], spelling)
        self.assertEqual(self.shown("GRID%AROUND(-1)"), {"around(-1)": "5"})
        self.check("write GRID%M(2,3): fill")
        self.check("write grid%m(3,2): fill", status=1)
        self.assertIn("before the start", self.check("write grid%m(0,1):", status=2))
        self.assertIn("2 subscripts", self.check("write grid%m(1):", status=2))
        self.assert_learned_policy_holds("write grid.around:")

    def test_a_section_names_its_elements(self):
        for section, expected in (("m(1:3,3)", ["m(2,3)"]), ("m(:,2)", ["m(3,2)"]),
                                  ("m(2:3,2:3)", ["m(2,3)", "m(3,2)"]), ("m(1:2,1:2)", [])):
            self.assertEqual(self.fields("--field", section), expected, section)
        self.check("write grid%m(1:3,3): fill")
        self.check("write grid%m(1:3,2): fill", status=1)
        self.assertIn("index 9 is beyond the end", self.check("write grid%m(1:9,3):", status=2))


class Bytes(ValueTest):
    def test_only_text_is_shown_as_text(self):
        self.record_program(compile_subject("byte_arrays.c", "-O0"), "-w", "packet")
        self.assert_has(self.changes(), r'packet.text "" -> "hello\n"', "packet.key[17] 0x00 -> 0x80",
                        "packet.binary <0000000000000000> -> <deadbeef010203ff>",
                        "packet.key[0..7] <0000000000000000> -> <deadbeef010203ff>", '-> "GET /a"')
        rows = self.shown("packet")
        self.assertEqual([rows[name] for name in ("binary", "key[0..7]", "key[17]", "line")],
                         ["<deadbeef010203ff>", "<deadbeef010203ff>", "0x80", '"GET /a"'])
        store, = accesses(self.trace, "--field", "key[17]")
        self.assertEqual(store["decoded"], [{"field": "key[17]", "old": 0, "new": 128}])
        self.ichnaea("export", "-o", "page.html")
        self.assertIn("key[16..19]", (self.folder / "page.html").read_text())

    def test_a_range_selects_bytes_with_or_without_a_type(self):
        for flags in ([], ["-g0"]):
            with self.subTest(flags=flags):
                self.record_program(compile_subject("byte_arrays.c", "-O0", *flags), "-w", "packet")
                for field, offsets in (("+45/1", [45]), ("packet+45", [45]), ("+0x20/16", [33, 36, 45]),
                                       ("+52/1", [48]), ("packet#1+48/8", [48])):
                    found = accesses(self.trace, "--field", field)
                    self.assertEqual([event["offset"] for event in found], offsets, field)
                self.assertIn("no object", self.ichnaea("log", "--field", "packet#2+48/8", status=2).stderr)
                self.assertEqual(len(accesses(self.trace, "--field", "+52/4", "--changes")), 0)
                self.assertEqual(self.answer("report", "--by", "object", "--field", "+48/8")["rows"][0]["writes"], 1)
                self.check("write packet+48/8:", status=1)
                self.check("write packet+46/2:")
                self.assertIn("beyond the end", self.ichnaea("log", "--field", "+900/4", status=2).stderr)
                self.assertIn("+OFFSET/SIZE", self.ichnaea("log", "--field", "+4/x", status=2).stderr)
        advice = self.ichnaea("log", "--field", "flag", status=2).stderr
        self.assert_has(advice, "--as", "+OFFSET/SIZE")
        self.assertNotIn(" -g", advice)


class HeapBlocks(ValueTest):
    def record_blocks(self, *arguments):
        self.record("--alloc", "make", "--", compile_subject("mixed_blocks.c", "-O0"), *arguments)

    def test_types_of_one_name_stay_apart(self):
        self.record_blocks()
        self.assertEqual(self.fields("--field", "limit"), ["limit", "[2].limit"])
        self.assertEqual(self.ichnaea("log", "--field", "start").stderr, "")
        self.assertIn("there is no field", self.ichnaea("log", "--field", "nope", status=2).stderr)
        rows = self.answer("report", "--by", "field")["rows"]
        self.assertEqual({(row["type"], row["writes"]) for row in rows if row.get("field") == "id"},
                         {("struct job", 1), ("struct span", 1)})
        self.assertEqual([shown["type"] for shown in self.answer("show", "make.start")["objects"]], ["struct span"])
        self.assertRegex(self.ichnaea("show", "make").stdout,
                         r"struct job x 3 \(inferred\), 24 bytes .* allocated by make mixed_blocks.c:\d+")
        self.check("write make.limit: set_limits")
        self.check("write make.start: set_limits", status=1)
        self.assert_learned_policy_holds("write make.limit: set_limits")

    def test_a_block_without_a_type_is_not_passed_over_in_silence(self):
        self.record_blocks("alike")
        self.assertIn("leaves out blocks that have no type", self.ichnaea("log", "--field", "limit").stderr)
        self.assertIn("have no type", self.check("write make.limit: set_limits", status=2))

    def test_diff_compares_the_fields_of_typed_blocks(self):
        self.record("--alloc", "make", "--ignore", "set_limits", "-o", "good.trace", "--",
                    compile_subject("mixed_blocks.c", "-O0"))
        self.record_blocks()
        self.assertIn("make.limit", self.ichnaea("diff", "good.trace", self.trace, status=1).stdout)
