"""What depends on the C library or the dynamic linker, in programs that have another one or none."""

import os
import re
import shlex
import shutil
import signal
from dataclasses import replace
from pathlib import Path

from support import ICHNAEA, TestCase, accesses, compile_subject, events, functions, info, run, skip, value
from support.forms import MUSL, MUSL_STATIC, STATIC, STATIC_PIE
from support.running import AttachTest
from support.subjects import source_line

SUBJECTS = Path(__file__).resolve().parent / "subjects"
TOUR = SUBJECTS / "tour.c"


def line_of(comment):
    return source_line(TOUR, comment)


def stripped(program, folder):
    run(["strip", "-o", folder / "stripped", program])
    return folder / "stripped"


def address_of(program, name):
    return "0x" + re.search(rf"^0*(\w+) \w {name}$", run(["nm", program]).stdout, re.MULTILINE)[1]


class Features:
    """Each subclass gives the `form`."""

    @property
    def tour(self):
        return self.form.build(TOUR, "-fno-optimize-sibling-calls", "-fno-builtin-memcpy", "-U_FORTIFY_SOURCE")

    def test_stacks_are_whole_through_libc_and_name_the_users_frame(self):
        self.record("-w", "counter", "-w", "text", "--writes", self.tour, "stacks")
        self.assert_whole()
        sorting, signalled, threaded = map(functions, accesses(self.trace, "--object", "counter"))
        self.assertRegex(",".join(sorting), r"^compare,.*qsort.*,stacks,main,.*,_start$")
        self.assertRegex(",".join(signalled), r"^on_signal,.*raise,stacks,main,.*,_start$")
        self.assertEqual((threaded[0], len(threaded)), ("in_thread", 3))
        for event in accesses(self.trace, "--object", "text"):
            self.assertRegex(",".join(functions(event)), r"(snprintf|mem.*),stacks,main,.*,_start$")
            self.assertEqual(event["site"]["function"], "stacks")
        self.assertRegex(functions(event)[0], "mem(cpy|move)")

    def test_the_users_name_comes_before_libcs(self):
        self.record("-w", "lock", self.tour, "stacks")
        self.assertEqual([functions(event)[0] for event in accesses(self.trace)], ["stacks"])
        self.record("-w", "*lock*", self.tour, "stacks")
        self.assertEqual({event["object"] for event in accesses(self.trace)}, {"lock"})
        self.assertIn("cannot watch 'libc:counter'", self.record("-w", "libc:counter", self.tour, status=125).stderr)

    def test_a_local_is_found_by_its_name_alone(self):
        program = self.form.build(SUBJECTS / "counting.c")
        self.record("-w", "turns", "--writes", program)
        self.assertEqual(self.written(), [0, 1, 2, 3])

    def test_calls_of_the_allocator_are_the_programs_own(self):
        self.record("--call", "libc:calloc", "--call", "libc:free", "--alloc", "open_account", self.tour, "heap")
        self.assert_whole()
        block, = events(self.trace, "--kind", "watch")
        seen = [event for event in events(self.trace, "--kind", "call,return") if "heap" in functions(event)]
        self.assertEqual([(event["kind"], event["name"]) for event in seen],
                         [("call", "calloc"), ("return", "calloc"), ("call", "free"), ("return", "free")])
        self.assertEqual({seen[1]["result"], seen[2]["args"][0]}, {int(block["address"], 16)})

    def test_longjmp_ends_the_calls_that_it_skips(self):
        self.record("--call", "leap", "--call", "jump", self.tour, "jump")
        self.assert_whole()
        self.assertEqual([(event["name"], event.get("unwound")) for event in events(self.trace, "--kind", "return")],
                         [("leap", True), ("jump", None)])

    def test_a_member_is_watched_in_each_block_of_its_type(self):
        self.record("--type", "account.balance", self.tour, "heap")
        self.assertEqual(self.written(), [5])

    def test_a_pointers_block_ends_at_free(self):
        self.record("-w", "*account", self.tour, "heap")
        self.assertEqual([(event["kind"], event["size"], functions(event)[0]) for event in events(self.trace)],
                         [("watch", 16, "open_account"), ("write", 8, "open_account"), ("unwatch", 16, "heap")])

    def test_a_double_free_is_told_and_ends_the_program_as_it_does_natively(self):
        native = run([self.tour, "free_twice"], status=None)
        self.assertIn("double free", self.record("--misuse", self.tour, "free_twice", status=native.returncode).stderr)

    def test_everything_can_be_watched(self):
        self.record("--all", self.tour, "heap")
        self.assert_whole()
        self.assertIn(5, self.written("--function", "open_account"))

    def test_a_ring_keeps_the_end(self):
        self.record("-w", "counter", "--ring", "1M", self.tour, "count")
        self.assertGreater(info(self.trace)["overwritten"], 0)
        self.assertEqual(self.written("--from", info(self.trace)["events"] - 1), [200000])

    def test_hunt_finds_a_bad_store_and_a_double_free(self):
        self.assertIn(f"tour.c:{line_of('the bad store')}", self.ichnaea("hunt", self.tour, "crash").stdout)
        self.assertRegex(self.ichnaea("hunt", self.tour, "free_twice", status=None).stdout,
                         rf"(?s)freed twice.*tour\.c:{line_of('the second free')}")

    def test_gdb_goes_on_from_a_break_as_far_as_a_crash(self):
        if not shutil.which("gdb"):
            skip("gdb is not installed")
        recorder = self.start(ICHNAEA, "record", "--break", "account", self.tour, "crash")
        said = recorder.await_message("kill -CONT")
        pid = int(re.search(r"kill -CONT (\d+)", said)[1])
        os.kill(pid, signal.SIGCONT)
        command = shlex.split(re.search(r"gdb -p .*", recorder.await_message("kill -CONT"))[0])
        session = run([*command, "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "continue", "-ex", "bt"],
                      status=None)
        self.assertRegex(session.stdout, r"(?s)forget \(.*fatal_signal.* crash \(")
        os.kill(pid, signal.SIGCONT)
        recorder.finish(status=128 + signal.SIGSEGV)

    def test_after_attaching_thread_locals_and_blocks_are_watched(self):
        server = self.start(self.tour, "serve").await_ready()
        server.ask("")
        recorder = self.attach(server.pid, "-w", "visits", "--alloc", "open_account", "-w", "*older")
        server.ask("")
        server.ask("")
        recorder.finish(signal.SIGINT)
        self.assert_whole()
        self.assertEqual(self.written("--object", "visits"), [2, 3])
        began, ended = events(self.trace, "--object", "*older", "--kind", "watch,unwatch")[:2]
        self.assertEqual((began["size"], functions(ended)[0]), (1000, "visit_when_told"))
        self.assertEqual(self.written("--object", "open_account", "--function", "open_account"), [5, 5])
        server.ask("")
        server.finish()

    def test_a_block_in_the_arena_can_be_freed_after_a_detach(self):
        recorder = self.start(ICHNAEA, "record", "--alloc", "open_account", self.tour, "serve").await_ready()
        recorder.ask("")
        self.ichnaea("control", "detach")
        for _ in range(3):
            recorder.ask("")
        self.assertNotIn("watched in place", recorder.finish())
        self.assertEqual(self.written("--function", "open_account"), [5])


class Loading:
    def test_a_loaded_library_has_its_globals_and_blocks_watched(self):
        plugin = self.form.build_library(SUBJECTS / "plugin.c", "libplugin.so")
        self.record("-w", "plugin_state", "--alloc", "plugin_work", self.tour, "load", env={"PLUGIN": str(plugin)})
        self.assert_whole()
        self.assertEqual(self.written(), [1, 4])
        self.assertRegex(",".join(functions(accesses(self.trace)[-1])), r"^plugin_work,load,main,")


class Stripped:
    def test_a_stripped_program_is_watched_by_address_with_whole_stacks(self):
        watch = ["-w", address_of(self.tour, "counter") + "/8", "--writes"]
        self.record(*watch, self.tour, "stacks")
        named = [[frame["offset"] for frame in event["stack"] if not frame.get("inlined")]
                 for event in accesses(self.trace)]
        self.record(*watch, stripped(self.tour, self.folder), "stacks")
        self.assert_whole()
        self.assertEqual([[frame["offset"] for frame in event["stack"]] for event in accesses(self.trace)], named)

    def test_a_stripped_programs_heap_is_said_to_be_out_of_reach(self):
        self.record("--misuse", stripped(self.tour, self.folder), "heap")
        self.assertRegex(" ".join(info(self.trace)["reasons"]), "/stripped were not followed: .* is stripped")
        # Its heap is then among the mappings.
        self.record("--all", self.folder / "stripped", "heap")
        self.assertEqual(info(self.trace)["reasons"], [])
        self.assertIn(5, self.written("--object", "(mapping)"))

    def test_a_debug_file_makes_up_for_the_symbols(self):
        run(["objcopy", "--only-keep-debug", self.tour, "tour.debug"], cwd=self.folder)
        program = stripped(self.tour, self.folder)
        run(["objcopy", "--add-gnu-debuglink=tour.debug", program], cwd=self.folder)
        self.record("--alloc", "open_account", program, "heap")
        self.assert_whole()
        self.assertEqual(self.written(), [5])


class Static(Features, Loading, Stripped, AttachTest):
    form = STATIC


class StaticPie(Features, AttachTest):
    # lld orders an archive's members otherwise, and lists hidden symbols, such as malloc, among those of their files.
    form = replace(STATIC_PIE, flags=(*STATIC_PIE.flags, "-fuse-ld=lld", "-Wl,--gc-sections"))


class MuslStatic(Features, Stripped, AttachTest):
    form = MUSL_STATIC


class Musl(Features, Loading, AttachTest):
    form = MUSL


class NoLibc(TestCase):
    def test_each_kind_of_object_is_watched(self):
        program = compile_subject(SUBJECTS / "bare.c", "-static", "-nostdlib", "-ffreestanding", "-fno-stack-protector",
                                  "-fno-asynchronous-unwind-tables", "-fno-optimize-sibling-calls")
        self.record("-w", "counter", "-w", "visits", "-w", "work::local", "--alloc", "work", program)
        self.assertEqual((info(self.trace)["reasons"], info(self.trace)["verified"]), ([], True))
        stores = [event for event in accesses(self.trace, "--kind", "write") if value(event["new"]) == 7]
        self.assertEqual([event["object"] for event in stores], ["counter", "visits", "marked", "work", "work::local"])
        self.assertEqual({tuple(functions(event)) for event in stores}, {("store", "work", "begin", "_start")})
