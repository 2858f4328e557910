"""`record` and `info` say which signal ended a process, and where; and --quiet hides nothing that went wrong."""

import signal

from support import TestCase, compile_subject, info
from support.running import AttachTest
from support.subjects import source_line
from support.subjects import marked_as_packed

SIGNALS = {"fault": signal.SIGSEGV, "assert": signal.SIGABRT, "term": signal.SIGTERM}


def line_of(how):
    return source_line("dying.c", f"/* {how} */")


def sentence(how):
    return rf"died of {SIGNALS[how].name} .* in die dying\.c:{line_of(how)}\b"


def deaths(trace):
    return [process for process in info(trace)["processes"] if "signal" in process]


class Deaths(TestCase):
    def check(self, said, how, who):
        self.assertRegex(said, f"{who} {sentence(how)}")
        self.assertRegex(self.ichnaea("info").stdout, f"{who} {sentence(how)}")
        death, = deaths(self.trace)
        self.assertEqual((death["end"], death["signal"], death.get("address")),
                         ("crashed", SIGNALS[how].name, "0x0" if how == "fault" else None))
        self.assertEqual([death["frame"][key] for key in ("function", "file", "line")],
                         ["die", "dying.c", line_of(how)])

    def test_the_program_in_each_mode(self):
        for options in ([], ["--count"], ["--depth", 1], ["--paused"], ["--backend", "mprotect"], ["-q"]):
            for how, number in SIGNALS.items():
                with self.subTest(options=options, how=how):
                    result = self.record("-w", "counter", *options, compile_subject("dying.c", "-O0"), how,
                                         status=128 + number)
                    self.check(result.stderr, how, "The program")

    def test_optimised_by_each_compiler(self):
        for compiler in ("gcc", "clang"):
            for how in ("fault", "assert"):
                with self.subTest(compiler=compiler, how=how):
                    result = self.record(compile_subject("dying.c", compiler=compiler), how, status=128 + SIGNALS[how])
                    self.check(result.stderr, how, "The program")

    def test_a_child_even_when_its_events_are_gone(self):
        for options in ([], ["-q"], ["--ring", "16K"]):
            with self.subTest(options):
                result = self.record("-w", "counter", *options, compile_subject("dying.c", "-O0"), "assert", "child")
                self.check(result.stderr, "assert", r"Process \d+ \(dying\)")
        self.assertEqual(info(self.trace)["kinds"]["signal"], 0)

    def test_sigkill_which_leaves_no_event(self):
        self.assertIn("The program died of SIGKILL", self.record(compile_subject("dying.c"), "kill", status=137).stderr)
        self.assertEqual([(death["signal"], "presumed" in death) for death in deaths(self.trace)], [("SIGKILL", False)])
        self.assertIn("presumably by SIGKILL", self.record(compile_subject("dying.c"), "kill", "child").stderr)
        self.assertEqual([(death["signal"], death["presumed"]) for death in deaths(self.trace)], [("SIGKILL", True)])

    def test_a_program_that_was_no_longer_traced(self):
        packed = marked_as_packed(compile_subject("dying.c", "-static"), self.folder)
        result = self.record("env", packed, "fault", status=139)
        self.assertIn("The program died of SIGSEGV", result.stderr)

    def test_an_exit_status_is_no_signal(self):
        self.assertNotIn("SIG", self.record(compile_subject("dying.c"), "status", status=139).stderr)
        self.assertEqual(deaths(self.trace), [])

    def test_a_crash_is_listed_before_many_broken_pipes(self):
        script = 'for i in 1 2 3 4 5 6 7; do yes | true; done; "$0" fault; true'
        said = self.record("sh", "-c", script, compile_subject("dying.c", "-O0")).stderr
        self.assertRegex(said, rf"(?s){sentence('fault')}.*SIGPIPE.*3 further processes")
        self.assertEqual(len(deaths(self.trace)), 8)


class AttachedDeaths(AttachTest):
    def test_the_target(self):
        for how, expected in [("assert", sentence("assert")), ("kill", "SIGKILL")]:
            with self.subTest(how):
                target = self.start(compile_subject("dying.c", "-O0"), how, "later").await_ready()
                recorder = self.attach(target.pid, "-w", "counter")
                target.tell("go")
                self.assertRegex(recorder.finish(), f"The program .*{expected}")

    def test_detaching_is_no_death(self):
        target = self.start(compile_subject("dying.c"), "fault", "later").await_ready()
        self.assertNotIn("SIG", self.attach(target.pid, "-w", "counter").finish(signal.SIGINT))
        self.assertEqual(deaths(self.trace), [])


class Quiet(TestCase):
    def said(self, *arguments):
        return self.record("-q", "--backend", "mprotect", *arguments).stderr

    def test_it_says_nothing_of_a_good_run(self):
        self.assertEqual(self.said("-w", "hits", compile_subject("story.c", "-O0"), 3), "")
        self.assertEqual(self.said("-w", "hits", "--count", compile_subject("story.c", "-O0"), 3), "")
        self.assertEqual(self.said("sh", "-c", "yes | true"), "")

    def test_it_gives_an_incomplete_verdict(self):
        said = self.said("-w", "hits", "--max-size", "128K", compile_subject("story.c", "-O0"), 3000)
        self.assertRegex(said, r"(?s)^ichnaea: The trace is incomplete.*size limit")
        self.assertNotIn("Next:", said)

    def test_it_gives_the_notes(self):
        (self.folder / "ring.c").write_text("#include <unistd.h>\n#include <sys/syscall.h>\nint counter;\n"
                                            "int main(void) { syscall(SYS_io_uring_setup, 1, 0); return 0; }\n")
        said = self.said("-w", "counter", compile_subject(self.folder / "ring.c"))
        note, = info(self.trace)["notices"]
        self.assertEqual(said, f"ichnaea: Note: {note}\n")
