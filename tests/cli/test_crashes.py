"""A crash's event has the registers and the address, and the summary points to what supplied the bad value."""

import re
import signal

from support import RUNTIME, TestCase, compile_subject, events, functions, info, on_each_backend, run
from support.subjects import source_line

NOT_CANONICAL = 0x4141414141414141
REGISTERS = {"rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "rsp", "rip", "eflags", *(f"r{n}" for n in range(8, 16))}
WATCHES = ["-w", "table", "-w", "divisor", "-w", "bystander", "-w", "name"]
SEGV = 128 + signal.SIGSEGV
ABRT = 128 + signal.SIGABRT
FPE = 128 + signal.SIGFPE
BUILDS = [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O2")]


def subject(compiler="gcc", level="-O2"):
    return compile_subject("failures.c", level, "-fstack-protector-strong", compiler=compiler)


def line_of(comment):
    return source_line("failures.c", f"/* {comment} */")


class Crash(TestCase):
    def crash(self, how, bad=0x1230, options=WATCHES, build=(), status=SEGV):
        return self.record(*options, "--", subject(*build), how, f"{bad:x}", status=status).stderr

    def signals(self):
        return events(self.trace, "--kind", "signal")


@on_each_backend
class Events(Crash):
    def test_a_fault_has_its_address_and_the_registers(self):
        for how, offset in [("load", 8), ("store", 8), ("call", 0), ("jump", 0), ("leave", 0)]:
            for bad in (0, 0x1230, NOT_CANONICAL):
                with self.subTest(how=how, bad=bad):
                    self.crash(how, bad)
                    event, = self.signals()
                    self.assertEqual((event["name"], int(event["address"], 16)), ("SIGSEGV", bad + offset))
                    self.assertEqual(set(event["registers"]), REGISTERS)
                    if how != "leave":
                        self.assertIn(hex(bad), event["registers"].values())

    def test_an_abort_has_the_registers(self):
        for how in ("insist", "smash", "free_twice"):
            with self.subTest(how):
                self.crash(how, status=ABRT)
                event, = self.signals()
                self.assertEqual((event["name"], int(event["registers"]["rdx"], 16)), ("SIGABRT", signal.SIGABRT))

    def test_a_caught_fault_is_as_it_was_before_the_handler(self):
        for how, status, later in [("caught_exit", 0, []), ("caught_raise", SEGV, []),
                                   ("caught_abort", ABRT, ["SIGABRT"]), ("caught_badly", FPE, ["SIGFPE"])]:
            with self.subTest(how):
                said = self.crash(how, status=status)
                fault, *rest = self.signals()
                self.assertEqual((fault["name"], fault["address"], fault["caught"], functions(fault)[0]),
                                 ("SIGSEGV", "0x1238", True, "load"))
                self.assertIn("0x1230", fault["registers"].values())
                self.assertEqual([event["name"] for event in rest], later)
                self.assertRegex(said, rf"SIGSEGV.* in load failures\.c:{line_of('the load')}\b")
                self.assertIn("The bad pointer came from", said)


class Forms(Crash):
    def test_a_fault_that_is_survived_is_no_crash(self):
        self.assertNotRegex(self.crash("recover", status=0), "SIG|hunt")
        self.assertEqual(self.signals(), [])
        self.crash("recover_and_divide", status=FPE)
        self.assertEqual([event["name"] for event in self.signals()], ["SIGFPE"])

    def test_the_text_has_the_registers(self):
        self.crash("load")
        text = self.ichnaea("log", "--kind", "signal").stdout
        self.assertIn("SIGSEGV at 0x1238", text)
        self.assertEqual(dict(re.findall(r"\b(r\w+|eflags) +(0x\w+)", text)), self.signals()[0]["registers"])

    def test_raw_and_sealed_agree(self):
        run([subject(), "annotated"], cwd=self.folder, status=ABRT, env={"LD_PRELOAD": str(RUNTIME)})
        raw = self.signals()
        self.assertEqual([set(event["registers"]) for event in raw], [REGISTERS] * 2)
        self.ichnaea("seal")
        self.assertEqual(self.signals(), raw)

    def test_no_values_keeps_no_registers(self):
        self.assertIn("ichnaea hunt", self.crash("load", options=["--no-values", *WATCHES]))
        self.assertNotIn("registers", self.signals()[0])

    def test_a_full_trace_still_has_the_signal(self):
        said = self.crash("busy_then_load", options=["-w", "sink", "-w", "table", "--max-size", "256K"])
        self.assertFalse(info(self.trace)["complete"])
        self.assertEqual([event["address"] for event in self.signals()], ["0x1238"])
        self.assertNotIn("came from", said)


class Summary(Crash):
    def assert_supplied(self, said, comment):
        self.assertRegex(said, rf"came from:\n.* write .* failures\.c:{line_of(comment)}\n")
        self.assertNotIn("hunt", said)

    def test_it_points_to_the_store(self):
        stores = {"load": "the store before the load", "call": "the store before the call",
                  "pass": "the store before passing", "tail_call": "the store before the tail call",
                  "measure": "the store of a name"}
        for build in BUILDS:
            for how, comment in stores.items():
                for bad in (0, NOT_CANONICAL):
                    with self.subTest(build=build, how=how, bad=bad):
                        self.assert_supplied(self.crash(how, bad, build=build), comment)
            with self.subTest(build=build, how="divide"):
                self.assert_supplied(self.crash("divide", build=build, status=FPE),
                                     "the store before the division")

    def test_without_reads_and_in_a_ring(self):
        for options in (["--writes"], ["--changes"], ["-w", "sink", "--ring", "64K"]):
            with self.subTest(options):
                self.assert_supplied(self.crash("busy_then_load", options=[*WATCHES, *options]),
                                     "the store before the load")

    def test_an_equal_value_is_not_blamed(self):
        for build in BUILDS:
            for how in ("coincide", "same_load", "replace"):
                with self.subTest(build=build, how=how):
                    said = self.crash(how, 0, build=build)
                    self.assertNotIn("came from", said)
                    self.assertIn(f"ichnaea hunt -- {subject(*build)} {how} 0\n", said)

    def test_an_ignored_store_hides_the_one_before(self):
        said = self.crash("load", 0, options=[*WATCHES, "--ignore", "load"])
        self.assertNotIn("came from", said)
