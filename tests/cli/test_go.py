"""Go programs: their names and types, stacks and goroutines, and what is refused."""

import gzip
import json
import os
import random
import re
import signal
import sqlite3

from support import (ICHNAEA, accesses, compile_subject, events, functions, info, on_each_backend, run,
                     value)
from support.invariants import check_history
from support.running import AttachTest, LiveTest, read_line, wait_until
from support.subjects import source_line

BUILDS = {"plain": [], "cgo": ["-ldflags=-linkmode=external"], "pie": ["-buildmode=pie"]}
STRIPPED = "-ldflags=-s -w"
COLLECTOR = "runtime.gcDrain*"  # as docs/go.md has it


def variables(*flags):
    return compile_subject("go/variables.go", *flags)


def scenes(*flags):
    return compile_subject("go/scenes.go", *flags)


def stripped_specs():
    """For `counter` and `buffer`."""
    return run([scenes(STRIPPED), "addresses"]).stdout.split()


def line_of(source, text):
    return source_line(f"go/{source}", text)


def read_checkpoint(trace):
    """Its number, from the header of a raw trace."""
    with open(trace, "rb") as file:
        return int.from_bytes(os.pread(file.fileno(), 4, 156), "little")


def has_in_order(stack, *names):
    rest = iter(stack)
    return all(name in rest for name in names)


class GoTest(LiveTest):
    def watch(self, specs, *command, **options):
        result = self.record(*(word for spec in specs for word in ("-w", spec)), *command, **options)
        self.assert_whole()
        return result

    def stores(self, name):
        return [event for event in accesses(self.trace, "--object", name) if event["kind"] != "read"]


class Names(GoTest):
    def test_variables_fields_and_elements_in_each_kind_of_build(self):
        expected = {"main.counter": [1, 2, 3], "cfg.Limit": [5], "main::cfg.Ports[1]": [443], "main.grid[2]": [-7],
                    "main.list[99]": [12], "main.current.Limit": [1, 3], "main.latest->Limit": [4],
                    "example.org/go-tally.v2.Total.Sum": [4], "Total.Rows": [2]}
        for name, flags in BUILDS.items():
            with self.subTest(name):
                self.watch(expected, variables(*flags))
                found = {spec: [value(event["new"], signed=True) for event in self.stores(spec)] for spec in expected}
                self.assertEqual(found, expected)
                self.assertEqual({event["goroutine"] for event in accesses(self.trace)}, {1})
                self.assertEqual(functions(self.stores("example.org/go-tally.v2.Total.Sum")[0]),
                                 ["example.org/go-tally.v2.(*Sheet).Add", "main.main", "runtime.main"])

    def test_values_are_shown_as_in_go(self):
        self.watch(["main.*"], variables())
        text = self.ichnaea("log").stdout
        for line in ["main.grid: [4]int64,", "main.label: string,", "main.list: []int32,", "main.heat 0.0 -> 21.5",
                     'main.cfg.Name.str nil -> "inner"', '-> "größer"', "main.list.len 0 -> 3", "main.list.cap 0 -> 8",
                     "main.hook nil -> main.bump", "main.anything.data nil -> &main.cfg"]:
            self.assertIn(line, text)
        self.assertEqual(len(accesses(self.trace, "--function", "raise")), 1)
        self.assertRegex(self.ichnaea("show", "main.label").stdout, r'str +"größer"')

    def test_a_slice_is_followed_and_never_takes_new_bounds_on_its_old_array(self):
        self.watch(["*main.list", "*main.label", "main.pair.Items[49]"], variables())
        sizes = {name: [event["size"] for event in events(self.trace, "--kind", "watch", "--object", name)]
                 for name in ("*main.list", "*main.label")}
        self.assertEqual(sizes, {"*main.list": [32, 64, 400], "*main.label": [5, 8]})
        self.assertEqual([value(event["new"]) for event in accesses(self.trace, "--kind", "write")],
                         [11, 20, 21, 22, 23, 24, 25, 12, 13])

    def test_an_address_in_the_file_of_a_position_independent_program(self):
        program = variables(*BUILDS["pie"])
        self.watch([self.listed(program, "main.counter")["main.counter"]["address"] + "/8"], program)
        self.assertEqual([value(event["new"]) for event in accesses(self.trace)], [1, 2, 3])

    def test_symbols(self):
        types = {spec: item["type"] for spec, item in self.listed(variables(), "main.*").items()}
        self.assertLessEqual({"main.cfg": "main.Config", "main.list": "[]int32", "main.label": "string",
                              "main.table": "map[string]int"}.items(), types.items())
        self.assertEqual([spec for spec in types if not re.fullmatch(r"main\.[a-z]+", spec)], [])
        self.assertEqual(list(self.listed(variables(), "Total")), ["example.org/go-tally.v2.Total"])
        for glob in ("example.org/go-tally.v2.(*Sheet).Add", "Sheet.Add"):
            self.assertEqual(list(self.listed("--functions", variables(), glob)),
                             ["example.org/go-tally.v2.(*Sheet).Add"])
        self.assertEqual(list(self.listed("--functions", scenes(STRIPPED), "middle")), ["main.middle"])
        self.assertEqual([member["name"] for member in self.listed("--types", variables(), "main.Pair")["main.Pair"]
                          ["members"]], ["Items", "Spare"])

    def test_a_package_of_the_standard_library(self):
        self.watch(["os/exec.ErrNotFound", "hash/crc32.*"], scenes(), "child")
        self.assertLessEqual({"os/exec.ErrNotFound", "hash/crc32.IEEETable"},
                             {found["name"] for found in info(self.trace)["objects"]})

    def test_names_that_are_not_found(self):
        for program, spec, hint in [(variables(), "main.countr", "did you mean 'main.counter'"),
                                    (variables(), "main.bump", "a function, not a variable"),
                                    (scenes(STRIPPED), "main.counter", "without -s and -w")]:
            self.assertIn(hint, self.record("-w", spec, program, "child", status=125).stderr)


class Refusals(GoTest):
    def test_what_gos_stacks_and_heap_rule_out(self):
        refusals = {
            "Go's locals cannot": [["-w", "main.raise::limit"], ["-w", "main.raise.limit"], ["-w", "limit"],
                                   ["-w", "*raise::config"]],
            "--frame cannot": [["--frame", "main.bump"]],
            "--call cannot": [["--call", "bump"], ["--call", "Sheet.Add"], ["--call", "main.*"]],
            "Go's heap has no malloc": [["--alloc", "main.main"], ["--alloc", "variables.go:1"], ["--misuse"],
                                        ["--type", "main.Config"], ["-w", "Config::Limit"]],
            "--all cannot": [["--all"]],
            "cannot be followed in Go": [["--allocator", "main.sized(size=1)"]],
            "entries of a Go map": [["-w", "main.table[1]"]],
            "what an interface holds": [["-w", "*main.anything"]]}
        for reason, requests in refusals.items():
            for request in requests:
                with self.subTest(request):
                    self.assertIn(reason, self.record(*request, variables(), status=125).stderr)
                    self.assertFalse(self.trace.exists())
        self.assertIn("--call cannot", self.record("--call", "main.add", scenes(), status=125).stderr)
        self.assertIn("is in Go", self.ichnaea("hunt", variables(), status=2).stderr)

    def test_in_a_child_it_is_a_gap(self):
        said = self.record("--call", "main.bump", "-w", "main.counter", "--", "sh", "-c", variables(), status=None)
        self.assertIn("--call cannot follow Go's", said.stderr)
        self.assertIn("'main.bump' was not traced", " ".join(info(self.trace)["reasons"]))

    def test_the_c_code_of_a_cgo_program_has_no_such_limits(self):
        said = self.record("--call", "enter_c", "--misuse", compile_subject("go/callbacks.go")).stderr
        self.assertEqual([event["kind"] for event in events(self.trace)],
                         ["call", "call", "return", "return", "call", "return"])
        self.assertEqual([event["goroutine"] for event in events(self.trace)][:5], [1, 1, 1, 1, 0])
        self.assertIn("Go's own heap was not checked", said)

    def test_a_table_of_an_unknown_format_is_told(self):
        """Go checks the table's own mark, so the copy has another name for a field of the record that describes it."""
        image = bytearray(variables().read_bytes())
        at = image.index(b"\0\x0bfindfunctab")
        image[at + 2] = ord("F")
        program = self.folder / "future"
        program.write_bytes(image)
        program.chmod(0o755)
        said = self.watch(["main.counter"], program).stderr
        self.assertIn("not in a format that Ichnaea knows", said)
        self.assertEqual([event.get("goroutine") for event in accesses(self.trace)], [None] * 3)

    def test_a_damaged_table_is_read_as_far_as_it_goes(self):
        original = scenes(STRIPPED).read_bytes()
        start = re.search(b"[\xf0\xf1]\xff\xff\xff\0\0\x01\x08", original).start()
        whole = len(self.listed("--functions", scenes(STRIPPED)))
        chance = random.Random(1)
        counts = []
        for reach in (72, 72, 72, 1 << 12, 1 << 19, 1 << 20):
            image = bytearray(original)
            for _ in range(1 + reach // 64):
                image[min(start + chance.randrange(reach), len(image) - 8192)] = chance.randrange(256)
            (self.folder / "damaged").write_bytes(image)
            counts.append(len(self.listed("--functions", "damaged")))
        self.assertTrue(any(0 < count != whole for count in counts), counts)


class Stacks(GoTest):
    def test_inlined_leaf_and_assembly_frames_with_and_without_symbols(self):
        for program, specs in [(scenes(), ["main.counter", "main.buffer"]), (scenes(STRIPPED), stripped_specs())]:
            self.watch(specs, program, "stacks")
            found = {tuple(functions(event)) for event in accesses(self.trace)}
            outer = ("main.stacks", "main.main", "runtime.main")
            self.assertEqual(found, {("main.add", "main.leaf", "main.middle", *outer),
                                     ("runtime.memmove", "main.fill", *outer)})
            add, leaf = self.stores(specs[0])[-1]["stack"][:2]
            self.assertEqual([(frame["file"], frame["line"], frame.get("inlined", False)) for frame in (add, leaf)],
                             [("scenes.go", line_of("scenes.go", "func add()"), True),
                              ("scenes.go", line_of("scenes.go", "func leaf()"), False)])
            self.assertEqual(self.stores(specs[1])[-1]["site"]["function"], "main.fill")
            self.record("-w", specs[0], "--ignore", "main.add", program, "stacks")
            self.assertEqual(accesses(self.trace), [])

    def test_counts_go_to_the_users_code(self):
        self.record("--count", "-w", "main.buffer", scenes(), "stacks")
        rows = json.loads(self.ichnaea("report", "--json").stdout)["rows"]
        self.assertEqual({row["function"] for row in rows}, {"main.fill"})

    def test_from_the_threads_stack_back_into_a_prologue(self):
        self.watch(["runtime.stackLarge", "runtime.allglen"], scenes(), "growth")
        stacks = [(functions(event), event) for event in accesses(self.trace)]
        self.assertTrue(any(has_in_order(stack, "runtime.newproc1", "runtime.systemstack", "runtime.newproc",
                                         "main.together", "main.growth", "main.main") for stack, _ in stacks))
        growing = [(stack, event) for stack, event in stacks if {"runtime.copystack", "main.descend"} <= set(stack)]
        self.assertTrue(growing)
        for stack, event in growing:
            first = stack.index("runtime.morestack") + 1
            self.assertEqual(set(stack[first:]), {"main.descend"})
            self.assertEqual(event["stack"][first]["line"], line_of("scenes.go", "func descend"))
            self.assertGreater(event["goroutine"], 1)

    def test_from_the_signal_stack(self):
        for flags in (BUILDS["plain"], BUILDS["cgo"]):
            self.watch(["runtime.prof"], scenes(*flags), "profile", "profile.gz")
            samples = accesses(self.trace, "--function", "runtime.sigprof")
            stacks = [functions(event) for event in samples]
            self.assertTrue(any(has_in_order(stack, "runtime.sigtramp", "main.burn", "main.profile", "main.main")
                                for stack in stacks), stacks)
            self.assertLessEqual({frame.get("module") for event in samples for frame in event["stack"]
                                  if "function" not in frame}, {"libc.so.6", "[vdso]"})

    def test_through_a_panic_from_a_nil_dereference(self):
        self.watch(["main.counter"], scenes(), "recovery")
        event = self.stores("main.counter")[-1]
        frame = event["stack"][functions(event).index("runtime.sigpanic") + 1]
        self.assertEqual((frame["function"], frame["line"]), ("main.follow", line_of("scenes.go", "nil dereference")))
        self.assertEqual(functions(event)[-3:], ["main.recovery", "main.main", "runtime.main"])

    def test_across_calls_of_c_and_callbacks(self):
        self.watch(["main.counter", "in_c"], compile_subject("go/callbacks.go"))
        wanted = {"main.inGo", "inGo", "enter_c", "main.main", "c_thread", "?"}
        found = [([name for name in functions(event) if name in wanted], event["goroutine"])
                 for event in accesses(self.trace)]
        callback = ["main.inGo", "inGo", "enter_c"]
        self.assertEqual(found[:3], [(["enter_c", "main.main"], 1), (["enter_c", *callback, "main.main"], 1),
                                     ([*callback, *callback, "main.main"], 1)])
        self.assertEqual((found[3][0][:2], found[3][1]), (["enter_c", "c_thread"], 0))
        self.assertEqual(found[4][0][:4], [*callback, "c_thread"])
        self.assertGreater(found[4][1], 1)


@on_each_backend
class Goroutines(GoTest):
    def assert_each_stored_its_id(self, least):
        stores = [event for event in accesses(self.trace) if event["kind"] != "read"]
        self.assertGreaterEqual(len(stores), least)
        self.assertEqual([event["goroutine"] for event in stores], [value(event["new"]) for event in stores])

    def test_each_event_has_the_id_that_go_gives(self):
        for program, spec in [(scenes(), "main.counter"), (scenes(STRIPPED), stripped_specs()[0])]:
            self.watch([spec], program, "goroutines", 1000)
            self.assert_each_stored_its_id(2000)
            self.assertTrue(all("goroutine" in event for event in events(self.trace)))

    def test_in_a_ring(self):
        self.record("--ring", "64K", "-w", "main.counter", scenes(), "goroutines", 3000)
        self.assertGreater(info(self.trace)["overwritten"], 0)
        self.assert_each_stored_its_id(100)

    def test_after_a_checkpoint(self):
        recorder = self.start(ICHNAEA, "record", *self.backend_options, "--max-size", "32M", "-w", "main.counter",
                              scenes(), "marathon")
        raw = self.folder / "raw"
        wait_until(lambda: self.trace.exists() and read_checkpoint(self.trace), "there is a checkpoint")
        os.link(self.trace, raw)
        recorder.finish()
        for trace in (raw, self.trace):
            self.assertEqual({event["goroutine"] for event in events(trace, "--from", 99990)}, {1})

    def test_system_calls_text_and_exports(self):
        self.watch(["main.counter", "main.buffer"], "--io", scenes(), "pipe")
        goroutine = value(self.stores("main.counter")[0]["new"])
        filled = self.stores("main.buffer")[0]
        self.assertEqual((filled["via"], filled["goroutine"]), ("syscall:read", goroutine))
        self.assertTrue(has_in_order(functions(filled), "syscall.Read", "main.pipe.func2"))
        self.assertRegex(self.ichnaea("log").stdout, rf"\d g{goroutine} +write +main\.buffer")
        for form in ("sqlite", "perfetto", "html"):
            self.ichnaea("export", "--format", form, "-o", form)
        with sqlite3.connect(self.folder / "sqlite") as database:
            self.assertEqual(database.execute("SELECT goroutine FROM events WHERE seq = ?", [filled["seq"]]).fetchall(),
                             [(goroutine,)])
        self.assertIn(f'"seq":{filled["seq"]},"goroutine":{goroutine}', (self.folder / "perfetto").read_text())
        self.assertIn(f'"goroutine":{goroutine}', (self.folder / "html").read_text())

    def test_with_nothing_but_io(self):
        with open(self.folder / "output", "w") as output:
            self.record("--io", scenes(), "child", stdout=output)
        written = events(self.trace, "--function", "main.child")
        self.assertEqual([(event["name"], event["goroutine"]) for event in written], [("write", 1)])


@on_each_backend
class Behaviour(GoTest):
    def play(self, scene, updates, *flags):
        """Without a number of updates, there must be as many as the program reads at its end."""
        native = run([scenes(*flags), scene])
        self.assertEqual(self.watch(["main.counter"], scenes(*flags), scene).stdout, native.stdout)
        recorded = info(self.trace)["kinds"]["update"]
        self.assertEqual(recorded, updates or value(accesses(self.trace, "--kind", "read")[-1]["value"]))

    def test_stack_growth(self):
        self.play("growth", 10000)
        check_history(events(self.trace), False)

    def test_preemption(self):
        self.play("preemption", None)

    def test_panic_and_recover(self):
        self.play("recovery", 16)
        self.play("recovery", 16, *BUILDS["cgo"])

    def test_signals(self):
        self.play("signals", 10)

    def test_children(self):
        self.play("children", 8)
        self.assertEqual(len({event["pid"] for event in accesses(self.trace)}), 5)

    def test_a_nil_dereference_has_the_native_traceback(self):
        def traceback(result):
            # An argument that Go marks with "?" is whatever the stack held, which varies between native runs too.
            return re.sub(r"0x[0-9a-f]+\?", "?", result.stderr)

        native = run([scenes(), "crash"], status=2)
        self.assertEqual(traceback(self.watch(["main.counter"], "-q", scenes(), "crash", status=2)), traceback(native))

    def test_a_profile_has_the_programs_functions_alone(self):
        self.watch(["main.counter"], scenes(), "profile", "profile.gz")
        profile = gzip.decompress((self.folder / "profile.gz").read_bytes())
        self.assertIn(b"main.burn", profile)
        self.assertNotIn(b"_ExternalCode", profile)  # what Go calls an address that is not its own

    def test_a_pointers_target_through_collections(self):
        native = run([scenes(), "collection"])
        self.assertEqual(self.watch(["*main.head"], scenes(), "collection").stdout, native.stdout)
        self.assertEqual([value(event["new"]) for event in self.stores("*main.head")], [1, 2, 3] * 6)
        self.assertEqual(len(events(self.trace, "--kind", "watch")), 6)
        collectors = accesses(self.trace, "--function", COLLECTOR)
        self.assertTrue(collectors)
        self.assertEqual({name.split(".")[0] for event in collectors for name in functions(event)[:2]} - {
            "internal/runtime/gc/scan"}, {"runtime"})

        self.watch(["*main.head", "main.head"], "--ignore", COLLECTOR, scenes(), "collection")
        self.assertEqual(len(self.stores("*main.head")), 18)
        self.assertTrue(all("main.collection" in functions(event) for event in accesses(self.trace)))


@on_each_backend
class Live(GoTest, AttachTest):
    def add(self, program, count):
        """Returns the program's sum."""
        for _ in range(count):
            program.stdin.write(b"+")
            total = int(read_line(program.stdout))
        return total

    def assert_added(self, first, last):
        updates = accesses(self.trace, "--kind", "update")
        self.assertEqual([value(event["new"]) for event in updates], list(range(first, last + 1)))
        self.assertEqual(len({event["goroutine"] for event in updates}), len(updates))
        self.assertEqual({tuple(functions(event)[:3]) for event in updates}, {("main.add", "main.leaf", "main.middle")})
        self.assert_whole()

    def test_attach_and_detach_twice(self):
        program = self.start(scenes(), "serve")
        read_line(program.stdout)
        for first in (1, 16):
            recorder = self.attach(program.pid, "-w", "main.counter")
            self.add(program, 10)
            recorder.finish(signal.SIGINT)
            self.assert_added(first, first + 9)
            self.assertEqual(self.add(program, 5), first + 14)
        program.finish()

    def test_break(self):
        recorder = self.start(ICHNAEA, "record", *self.backend_options, "--break", "main.counter=8", scenes(), "serve")
        read_line(recorder.stdout)
        self.add(recorder, 7)
        recorder.stdin.write(b"+")
        said = recorder.await_message("kill -CONT")
        self.assertRegex(said, r"(?s)main\.counter 7 -> 8.*main\.middle")
        os.kill(int(re.search(r"kill -CONT (\d+)", said)[1]), signal.SIGCONT)
        self.assertEqual(read_line(recorder.stdout), "8\n")
        self.add(recorder, 2)
        recorder.finish()
        self.assert_added(1, 10)
