"""Locals and arguments are watched for as long as they live, in whatever way the compiler has laid out their frames."""

import os
import re
import signal
from collections import defaultdict

from support import TestCase, compile_subject, events, functions, info, on_each_backend, run, rust_compilers, value
from support.running import LiveTest

BUILDS = [
    ("gcc", "-O0"), ("gcc", "-O1", "-gdwarf-4", "-no-pie", "-fno-pie"), ("gcc", "-O2"),
    ("gcc", "-O2", "-fno-omit-frame-pointer", "-gsplit-dwarf", "-fstack-clash-protection"),
    ("gcc", "-Os", "-fstack-protector-strong", "-fcf-protection"),
    ("clang", "-O0"), ("clang", "-O1", "-gdwarf-4"), ("clang", "-O2"),
    ("clang", "-O2", "-fno-omit-frame-pointer", "-gsplit-dwarf", "-fstack-clash-protection"),
]
# For each SPEC, what is written to each of its objects.
HISTORIES = {
    "plain::total": [[1, 11], [2, 12]],
    "leaf::count": [[3, 4]],
    "element::cells[3]": [[33]],
    "descend::mark": [[3, 103], [2, 102], [1, 101]],
    "scopes::first": [[1], [3]],
    "scopes::second": [[2]],
    "scopes::last": [[4]],
    "choose::one": [[5]],
    "choose::other": [[6]],
    "in_loop::step": [[1, 2, 3]],
    "helper::kept": [[7], [8]],
    "aligned::block": [[9]],
    "aligned_and_growing::block": [[10]],
    "large::pages": [[31]],
    "wrapped::late": [[32]],
    "with_cold::state": [[11, 12, 13]],
    "pushes::before": [[14, 15]],
    "stacked::passed.words[2]": [[21]],
    "tail::gone": [[16]],
    "jumps::left": [[17]],
    "on_signal::seen": [[10]],
    "forks::copy": [[18, 19, 20]],
    "work::own": [[26]],
    "serve::conn->hits": [[1, 2, 9], [1], [1]],
    "serve::conn->peer->id": [[21]],
    "serve_seventh::conn->id": [[22, 23]],
    "touch::conn->id": [[23]],
    "*work::shared/4": [[27]],
    "cloned::inside": [[34]],
    "cloned::conn->id": [[35]],
    "follows::cursor->hits": [[24], [25]],
}


def watches(specs):
    return [word for spec in specs for word in ("-w", spec)]


def location(program, function, local):
    """What readelf prints as the local's location, or None if the compiler has given it none."""
    entries = run(["readelf", "--debug-dump=info", program]).stdout.split(f": {function}\n", 1)[1]
    entry = next(each for each in entries.split("Abbrev Number") if f": {local}\n" in each)
    return next((line for line in entry.splitlines() if "DW_AT_location" in line), None)


class LocalsCase(TestCase):
    def histories(self):
        """For each name, the values written to each of its objects that was written at all."""
        found = defaultdict(dict)
        for event in events(self.trace):
            if event["kind"] == "write" or event["kind"] == "update" and event["old"] != event["new"]:
                found[event["object"]].setdefault(event["id"], []).append(value(event["new"], signed=True))
        return {name: list(objects.values()) for name, objects in found.items()}

    def expect(self, expected, program, *options):
        result = self.record(*options, *watches(expected), "--", program)
        self.assertEqual(self.histories(), expected)
        facts = info(self.trace)
        self.assertTrue(facts["complete"] and facts["verified"], result.stderr)
        return result

    def refused(self, program, spec, *phrases, flag="-w"):
        result = self.record(flag, spec, "--", program, status=125)
        self.assertFalse(self.trace.exists())
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)


@on_each_backend
class Lifetimes(LocalsCase):
    def test_each_build(self):
        for compiler, *flags in BUILDS:
            with self.subTest(compiler=compiler, flags=flags):
                self.expect(HISTORIES, compile_subject("locals.c", *flags, compiler=compiler))

    def test_array_of_variable_length(self):
        for compiler in ("gcc", "clang"):
            for level in ("-O0", "-O2"):
                with self.subTest(compiler=compiler, level=level):
                    program = compile_subject("locals.c", level, compiler=compiler)
                    # An optimising clang 19 does not say where the array is.
                    if (compiler, level) == ("clang", "-O2") and location(program, "variable", "run") is None:
                        self.trace.unlink(missing_ok=True)
                        self.refused(program, "variable::run[1]", "optimised out")
                    else:
                        self.expect({"variable::run[1]": [[33]]}, program)

    def test_spilled_locals_have_only_their_own_values(self):
        for compiler in ("gcc", "clang"):
            program = compile_subject("locals.c", compiler=compiler)
            listing = self.ichnaea("symbols", "--locals", "spills", program).stdout
            spilled = re.findall(r"^spills::(early|late)(\d) .* at times in memory", listing, re.MULTILINE)
            self.assertEqual({name for name, _ in spilled}, {"early", "late"})
            result = self.expect({f"spills::{name}{number}": [[(40 if name == "early" else 50) + int(number)]]
                                  for name, number in spilled}, program)
            self.assertIn("only part of its life", result.stderr)

    def test_memory_stays_bounded(self):
        result = self.record("-w", "serve::total", "--frame", "serve", "--", compile_subject("many_calls.c"))
        self.assertLess(int(result.stdout), 512)

    def test_only_writes(self):
        self.expect(HISTORIES, compile_subject("locals.c"), "--writes")

    def test_every_object_ends_with_its_call(self):
        self.record("-w", "descend::mark", "--", compile_subject("locals.c"))
        found = [(event["kind"], event["id"], functions(event)[0]) for event in events(self.trace)
                 if event["kind"] in ("watch", "unwatch")]
        self.assertEqual(found, [("watch", number, "descend") for number in (1, 2, 3)]
                         + [("unwatch", number, "descend") for number in (3, 2, 1)])

    def test_cplusplus(self):
        expected = {
            "Shape::grow::x": [[3], [4]], "shapes::Shape::grow::this->sides": [[3, 7]], "bump::count": [[5, 9]],
            "bump(long)::narrow": [[6]], "by_value::tally.count": [[7]], "made::result.count": [[8]],
            "throws::lost": [[1], [2]], "catches::tries": [[1, 10, 2, 20]], "collects::numbers[1]": [[11]],
        }
        for compiler, *flags in [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O0"), ("clang", "-O2"),
                                 ("gcc", "-O2", "-static-libgcc", "-static-libstdc++")]:
            with self.subTest(compiler=compiler, flags=flags):
                self.expect(expected, compile_subject("locals.cc", *flags, compiler=compiler))

    def test_rust(self):
        for compiler in rust_compilers():
            with self.subTest(compiler=compiler):
                self.expect({"serve::total": [[0, 1], [0, 2]], "locals::serve::conn->hits": [[2, 3]],
                             "Conn::fail::lost": [[0, 7]]}, compile_subject("locals.rs", compiler=compiler))

    def test_fortran(self):
        for flags in (["-O0"], ["-O2", "-fno-inline", "-fno-ipa-sra", "-fno-ipa-cp"]):
            with self.subTest(flags=flags):
                self.expect({"ADVANCE::Total": [[1], [2]], "advance::cells(2)": [[11], [12]],
                             "advance::steps": [[2], [3]]}, compile_subject("locals.f90", *flags))


class Refusals(LocalsCase):
    def test_local_in_registers(self):
        for compiler in ("gcc", "clang"):
            self.refused(compile_subject("locals.c", compiler=compiler), "in_registers::sum",
                         "in_registers::sum lives only in registers", "volatile", "-O0")
        self.refused(compile_subject("locals.c"), "in_registers::count", "--call in_registers")

    def test_local_that_gcc_has_moved_for_the_address_sanitizer(self):
        self.refused(compile_subject("serving.c", "-O0", "-fsanitize=address"), "main::served", "AddressSanitizer")

    def test_steps_that_do_not_fit(self):
        self.refused(compile_subject("locals.c"), "serve::conn->hit", "no member 'hit'")

    def test_this_without_a_method(self):
        self.refused(compile_subject("locals.cc"), "this->sides", "shapes::Shape::sides",
                     "'shapes::Shape::grow::this->sides'")

    def test_local_that_is_partly_in_memory_is_told_of(self):
        program = compile_subject("locals.c", compiler="clang")
        result = self.expect({"plain::total": [[1, 11], [2, 12]]}, program)
        # Clang 14 starts it in a register, and clang 19 keeps it in memory throughout.
        self.assertEqual("'plain::total' is in memory for only part of its life" in result.stderr,
                         "location list" in location(program, "plain", "total"))
        result = self.expect({"plain::total": [[1, 11], [2, 12]]}, compile_subject("locals.c", "-O0"))
        self.assertNotIn("part of its life", result.stderr)


class BareNames(LocalsCase):
    def test_the_only_local_is_taken(self):
        self.record("-w", "served", "--", compile_subject("serving.c"), input="4\n")
        self.assertEqual(self.histories(), {"served": [[0, 4]]})

    def test_several_locals_are_refused(self):
        self.refused(compile_subject("serving.c"), "twin", "main::twin", "handle::twin")

    def test_a_global_that_is_loaded_later_comes_first(self):
        source = self.folder / "late.c"
        source.write_text("int served;\n")
        run(["gcc", "-g", "-shared", "-fPIC", source, "-o", self.folder / "late.so"])
        result = self.record("-w", "served", "--", compile_subject("serving.c", "-DLOADS"), self.folder / "late.so",
                             input="4\n")
        self.assertIn("main::served", result.stderr)
        self.assertEqual(self.histories(), {"served": [[77]]})


@on_each_backend
class Live(LiveTest):
    BOTH = ("-w", "main::served", "-w", "handle::latest")

    def test_attaching_finds_the_calls_that_are_running(self):
        for flags in (["-O0"], ["-O2"]):
            target = self.start(compile_subject("serving.c", *flags)).await_ready()
            for number in (5, 6):
                recorder = self.attach(target.pid, *self.BOTH)
                target.ask(str(number))
                recorder.finish(signal.SIGINT)
                self.assertEqual([self.written("--object", name) for name in self.BOTH[1::2]], [[number], [number]])
                self.assert_whole()
                target.ask("9")
            target.finish()

    def test_resuming_finds_the_calls_that_began_in_the_pause(self):
        recorder = self.start_recorded("serving.c", "--paused", *self.BOTH, "-w", "*main::kept")
        recorder.ask("1")
        self.ichnaea("control", "resume")
        recorder.ask("2")
        recorder.finish()
        self.assertEqual(self.written(), [2, 2, -2])
        self.assert_whole()

    def test_break(self):
        recorder = self.start_recorded("serving.c", "--break", "handle::latest=2")
        recorder.ask("1")
        recorder.tell("2")
        recorder.await_message("gdb")
        os.kill(recorder.subject_pid, signal.SIGCONT)
        recorder.answer()
        recorder.finish()
        self.assertEqual([event.get("break", False) for event in events(self.trace, "--kind", "write")], [False, True])
