"""Heap blocks get their types from the code that allocates them, or from --as, and --type chooses blocks by them."""

import json
import os
import re
import shutil
import signal

from support import ICHNAEA, TestCase, accesses, compile_subject, info, on_each_backend
from support.paths import SUBJECTS
from support.running import AttachTest
from support.subjects import source_line
from support.traces import value

BUILDS = [(compiler, flags) for compiler in ("gcc", "clang")
          for flags in (["-O0"], ["-O2"], ["-Os", "-no-pie", "-fno-pie", "-gdwarf-4"])]
C, CXX = "typed_blocks.c", "typed_objects.cc"


def stated_types(source):
    """By line number: whether the line must allocate, and the start of its blocks' type."""
    lines = (SUBJECTS / source).read_text().split("\n")
    found = ((number, re.search(r"(is|may be): (.*?)( \*/)?$", text)) for number, text in enumerate(lines, 1))
    return {number: (match[1] == "is", match[2]) for number, match in found if match}


def line_with(text, source=C):
    return f"{source}:{source_line(source, text)}"


class HeapTypes(TestCase):
    def written(self, *filters):
        """The values of the writes that changed something."""
        return [value(event["new"]) for event in accesses(self.trace, "--changes", *filters)]

    def fields(self, *filters):
        return [event.get("field") for event in accesses(self.trace, "--changes", *filters)]


class Inference(HeapTypes):
    def check_every_block(self, source):
        stated = stated_types(source)
        for compiler, flags in BUILDS:
            with self.subTest(compiler=compiler, flags=flags):
                self.record("--alloc", "main", compile_subject(source, *flags, compiler=compiler))
                blocks = info(self.trace)["objects"]
                for block in blocks:
                    expected = stated[block["allocated"]["line"]][1]
                    self.assertTrue(block.get("type", "?").startswith(expected), f"{block} is no {expected}")
                    self.assertEqual(block.get("inferred", False), expected != "?")
                self.assertGreaterEqual(len(blocks), sum(must for must, _ in stated.values()))

    def test_c(self):
        self.check_every_block(C)

    def test_cxx(self):
        self.check_every_block(CXX)

    def test_rust(self):
        self.record("--alloc", "make", compile_subject("typed_box.rs"))
        self.assertEqual([block["type"].split("::")[-1] for block in info(self.trace)["objects"]], ["Limits"])
        self.assertEqual(self.written("--field", "ceiling"), [2, 7])

    def test_fields_work_in_every_command(self):
        self.record("--alloc", "conn_new", compile_subject(C))
        self.assertIn("conn_new#1.hits 0 -> 1", self.ichnaea("log").stdout)
        self.assertEqual(self.written("--field", "hits"), [1])
        self.assertIn("hits", self.ichnaea("report", "--by", "field").stdout)
        self.assertRegex(self.ichnaea("show", "conn_new").stdout, r"hits\W+1")
        self.assertIn(f"struct conn (inferred), 16 bytes, from conn_new {line_with('struct conn *conn = calloc')}",
                      self.ichnaea("info").stdout)
        (self.folder / "policy").write_text("write conn_new.hits: conn_new\n")
        self.assertIn("main", self.ichnaea("check", "--policy", "policy", status=1).stdout)

    def test_elements_headers_and_flexible_members(self):
        self.record("--alloc", "arrays", "--alloc", "wrappers", compile_subject(C))
        self.assertEqual(self.fields("--function", "arrays"), ["[2].hits", "[5].hits", "length", "conns[1].hits"])
        self.assertIn(("hits", 24), [(event.get("field"), event["offset"]) for event in accesses(self.trace)])

    def test_an_element_keeps_the_glob_of_its_site(self):
        self.record("--alloc", "*rrays", compile_subject(C))
        self.assertRegex(self.ichnaea("log").stdout, r" \*rrays#\d+\[2\]\.hits ")

    def test_a_ring_keeps_the_type_of_a_block_whose_allocation_it_has_lost(self):
        self.record("--alloc", "account_new", "--ring", "64K", compile_subject("accounts.c"), 1, 100_000)
        self.assertEqual(info(self.trace)["kinds"]["watch"], 0)
        self.assertEqual(set(self.fields()), {"balance"})

    def test_nothing_is_inferred_without_debug_info(self):
        self.record("--alloc", "main", compile_subject(C, "-g0"))
        self.assertEqual([block for block in info(self.trace)["objects"] if "type" in block], [])


@on_each_backend
class ByType(HeapTypes):
    def sites(self, taken):
        return {site["site"] for site in info(self.trace)["type_sites"] if site["taken"] == taken}

    def test_a_member_in_every_instance(self):
        holders = {f"{C}:{line}" for line, (_, name) in stated_types(C).items()
                   if name in ("struct conn", "struct pair")}
        unknown = {f"{C}:{line}" for line, (_, name) in stated_types(C).items() if name == "?"}
        for compiler, flags in BUILDS:
            with self.subTest(compiler=compiler, flags=flags):
                result = self.record("--type", "conn.hits", compile_subject(C, *flags, compiler=compiler))
                self.assertEqual(self.written("--function", "main", "--function", "arrays", "--function", "wrappers"),
                                 [1, 7, 8, 9, 5])
                self.assertEqual({(item["name"], item["size"]) for item in info(self.trace)["objects"]},
                                 {("conn.hits", 8)})
                self.assertEqual((self.sites(True), self.sites(False)),
                                 (holders, unknown - {line_with("realloc(block")}))
                self.assertIn("could not be inferred", result.stderr)

    def test_derived_classes_containers_and_smart_pointers(self):
        for compiler, flags in BUILDS:
            with self.subTest(compiler=compiler, flags=flags):
                self.record("--type", "Edge.weight", "-w", "Shape::sides",
                            compile_subject(CXX, *flags, compiler=compiler))
                self.assertEqual([new for new in self.written("--object", "Edge.weight") if new], [11, 12, 13, 14])
                self.assertEqual(self.written("--object", "Shape::sides"), [3, 4, 9, 15])

    def test_the_bytes_after_a_header_are_no_elements(self):
        for compiler, flags in BUILDS:
            with self.subTest(compiler=compiler, flags=flags):
                self.record("--type", "text.room", compile_subject(C, *flags, compiler=compiler))
                self.assertEqual(len(info(self.trace)["objects"]), 3 + 33)

    def test_a_flexible_array_that_grows_where_it_has_no_type(self):
        self.record("--type", "part.number", compile_subject(C))
        self.assertEqual(self.written(), [21])

    def test_rust_vectors(self):
        for flags in ([], ["-O"]):
            with self.subTest(flags):
                self.record("--type", "Conn.hits", compile_subject("typed_vec.rs", *flags))
                self.assertEqual(self.written(), [1, 2, 3, 4, 5, 6, 7])

    def test_fortran_allocatable_arrays(self):
        self.record("--type", "cell%id", compile_subject("typed_cells.f90"))
        self.assertEqual(self.written(), [5, 6, 7])

    def test_types_that_a_library_defines(self):
        for compiler, flags in [("gcc", "-O2"), ("clang", "-O0")]:
            with self.subTest(compiler=compiler):
                library = compile_subject("typed_library.cc", "-DLIBRARY", "-shared", "-fPIC", compiler=compiler,
                                          name="libtyped.so")
                program = compile_subject("typed_library.cc", flags, library, compiler=compiler)
                self.record("--type", "Widget.width", "--type", "handle.descriptor", program)
                self.assertEqual(self.written(), [7] * 7 + [9, 10])
                self.record("--alloc", "main", program)
                self.assertEqual([block.get("type") for block in info(self.trace)["objects"]],
                                 ["Widget", "Button", "Row", "Widget", "Widget", "handle", "handle"])

    def test_threads_and_reuse(self):
        for options in ([], ["--in-place"]):
            with self.subTest(options):
                self.record("--type", "account.balance", *options, compile_subject("accounts.c"), 4, 2000)
                facts = info(self.trace)
                self.assertTrue(facts["complete"] and facts["verified"], facts)
                self.assertEqual(len(facts["objects"]), 4)
                self.assertEqual(len(self.written("--function", "deposit")), 4 * 2000)

    def test_a_member_is_seen_after_its_free(self):
        self.record("--type", "account.balance", compile_subject("accounts.c", "-DUSE_AFTER_FREE"), 1, 1)
        self.assertEqual([event["kind"] for event in accesses(self.trace, "--freed")], ["read"])


class Spellings(HeapTypes):
    def test_each_names_the_same_blocks(self):
        for spelling, count in [("struct message", 1), (" message ", 1), ("struct message *", 1), ("session", 1),
                                ("session->conn", 1), ("session::conn", 1), ("session.spans[3]", 1),
                                ("typed_blocks:session", 1), ("struct span", 5)]:
            with self.subTest(spelling):
                self.record("--type", spelling, compile_subject(C))
                self.assertEqual([item["name"] for item in info(self.trace)["objects"]], [spelling.strip()] * count)

    def test_a_whole_block_has_its_own_type(self):
        self.record("--type", "Shape", compile_subject(CXX))
        self.assertEqual([item["type"] for item in info(self.trace)["objects"]], ["Shape", "Square", "Prism"])

    def test_a_member_of_a_union_may_not_be_there(self):
        self.record("--type", "table.rows", compile_subject(C))
        self.assertEqual({site["site"]: site["taken"] for site in info(self.trace)["type_sites"]},
                         {line_with("object_new(sizeof"): True, line_with("union slot *slot"): False})

    def test_two_types_of_one_name(self):
        (self.folder / "other.c").write_text("""#include <stdlib.h>
            struct message { char text[200]; int length; } *volatile other;
            void *volatile untyped;
            __attribute__((constructor)) void start(void) {
                other = malloc(sizeof *other); other->length = 31;
                untyped = malloc(sizeof *other);
            }""")
        self.record("--type", "message.length", compile_subject(C, self.folder / "other.c"))
        self.assertEqual(self.written(), [31, 12])
        self.assertEqual([site["site"] for site in info(self.trace)["type_sites"] if not site["taken"]], ["other.c:6"])

    def test_a_pool(self):
        self.record("--allocator", "with_prefix(size=size)", "--type", "conn", "--alloc-size", "16", compile_subject(C))
        self.assertEqual([(event["field"], event["offset"]) for event in accesses(self.trace, "--function", "wrappers")
                          if value(event["new"]) == 5], [("hits", 8)])

    def test_a_program_that_a_script_starts(self):
        self.record("--type", "message", "sh", "-c", f"{compile_subject(C)}; true")
        self.assertEqual(self.written(), [12])

    def test_refusals(self):
        for source, arguments, message in [
            (C, ["--type", "conn.hit"], "its members are id, hits"),
            (C, ["--type", "session.conn->hits"], "outside the block"),
            (C, ["--type", "size_t"], "not a struct"),
            (C, ["--type", "0x404040/8"], "-w watches an address"),
            (CXX, ["--type", "Edge.instances"], "static"),
            (CXX, ["-w", "Shape::side"], "has no member 'side'"),
            (CXX, ["--alloc", "Prism"], "--type 'Prism'"),
            (C, ["--as", "conn", "--alloc", "main"], "just before it"),
            (C, ["--alloc", "main", "--as", "conn", "--as", "span"], "takes only one"),
            (C, ["--alloc", "main", "--as", "conn+x"], "a number of bytes"),
            (C, ["--alloc", "main", "--as", "con"], "no type 'con'"),
            (C, ["-w", "current", "--as", "conn"], "'*NAME'"),
        ]:
            with self.subTest(arguments):
                self.assertIn(message, self.record(*arguments, compile_subject(source), status=125).stderr)
                self.assertFalse(self.trace.exists())

    def test_names_that_are_not_found(self):
        self.assertIn("did you mean 'conn'", self.record("--type", "connn", compile_subject(C), status=125).stderr)
        self.assertIn("--type 'conn.hits'", self.record("-w", "conn.hits", compile_subject(C), status=125).stderr)


class Breaks(AttachTest):
    def test_on_a_member_of_heap_blocks(self):
        for options in (["--type", "account", "--break", "account.balance > 2"], ["--break", "account.balance == 3"],
                        ["--break", "account::balance>=3"],
                        ["--alloc", "account_new", "--break", "account_new.balance > 2"]):
            with self.subTest(options):
                recorder = self.start(ICHNAEA, "record", *options, compile_subject("accounts.c"), 1, 3)
                said = recorder.await_message("kill -CONT")
                self.assertRegex(said, r"balance\S* 2 -> 3")
                os.kill(int(re.search(r"kill -CONT (\d+)", said)[1]), signal.SIGCONT)
                recorder.finish()
                self.assertEqual([value(event["new"]) for event in accesses(self.trace) if event.get("break")], [3])

    def test_a_member_that_no_block_has(self):
        result = self.record("--alloc", "account_new", "--break", "account_new.balanc > 2",
                             compile_subject("accounts.c"), 1, 3, status=125)
        self.assertIn("has no member 'balanc'", result.stderr)


class GivenTypes(HeapTypes):
    def test_at_recording(self):
        site = line_with("struct conn *prefixed")
        for arguments, fields in [(["--alloc", site, "--as", "span+16"], [None, "end"]),
                                  (["--alloc", site, "--as", "struct span"], ["[0].start", "[1].end"]),
                                  (["--alloc", site, "--as", "long[4]"], ["[0]", "[3]"]),
                                  (["-w", "slots", "--as", "span"], ["[1].end", "[0].start"])]:
            with self.subTest(arguments):
                self.record(*arguments, compile_subject(C))
                self.assertEqual(self.fields(), fields)
                self.assertNotIn("inferred", info(self.trace)["objects"][0])

    def test_a_void_pointer(self):
        self.record("-w", "*anything", "--as", "conn", compile_subject(C))
        self.assertEqual([item["type"] for item in info(self.trace)["objects"]], ["struct conn"])

    def test_it_settles_a_site_that_could_not_be_judged(self):
        site = line_with("anything = malloc")
        self.record("--type", "conn.id", "--alloc", site, "--as", "conn", compile_subject(C))
        self.assertIn({"object": "conn.id", "taken": True, "site": site, "function": "main"},
                      info(self.trace)["type_sites"])

    def test_at_reading(self):
        program = shutil.copy(compile_subject(C), self.folder)
        self.record("--alloc", "conn_new", program)
        self.assertEqual(self.fields("--as", "conn_new=span"), ["end"])
        self.assertEqual(self.written("--as", "conn_new#1 = struct span", "--field", "end"), [1])
        self.assertEqual(self.fields("--as", "conn_new=header+8"), ["tag"])
        retyped = json.loads(self.ichnaea("info", "--json", "--as", "conn_new=span").stdout)
        self.assertEqual(retyped["objects"][0]["type"], "struct span")
        for given, message in [("span", "OBJECT=TYPE"), ("other=span", "no object 'other'"),
                               ("conn_new=spam", "no type 'spam'"), ("conn_new=", "expected a type")]:
            self.assertIn(message, self.ichnaea("log", "--as", given, status=2).stderr)
        shutil.copy(compile_subject(C, "-O0"), program)
        self.assertIn("has changed", self.ichnaea("log", "--as", "conn_new=span", status=2).stderr)
        self.assertEqual(self.fields("--as", "conn_new=long"), ["[1]"])
