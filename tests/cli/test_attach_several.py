"""record -p with several ids."""

import signal

from support import compile_subject, info
from support.case import on_each_backend
from support.running import AttachTest, status_of


@on_each_backend
class Several(AttachTest):
    def setUp(self):
        super().setUp()
        self.targets = [self.start_subject("obedient.c") for _ in range(2)]
        self.pids = [target.pid for target in self.targets]

    def attach_all(self, *words):
        recorder = self.start_attaching(*words, "-w", "counter")
        recorder.await_message(f"attached to process {self.targets[-1].pid} ")
        return recorder

    def test_one_trace_has_each_history(self):
        self.targets.append(self.start(compile_subject("obedient.c", "-static")).await_ready())
        first, second, third = self.targets
        second.ask("count 100")
        recorder = self.attach_all(",".join(str(target.pid) for target in self.targets))
        for target in (first, second, third, first):
            target.ask("count 2")
        said = recorder.finish(signal.SIGINT)
        for target, values in [(first, [1, 2, 3, 4]), (second, [101, 102]), (third, [1, 2])]:
            self.assertIn(f"detached from process {target.pid},", said)
            target.ask("count 1")
            self.assertEqual(self.written("--pid", target.pid), values)
        self.assertEqual(self.written("--pid", f"{first.pid},{second.pid}"), [1, 2, 101, 102, 3, 4])
        self.assert_whole()

    def test_the_recording_lasts_until_the_last_has_ended(self):
        recorder = self.attach_all(*self.pids)
        self.targets[0].finish()
        self.targets[1].ask("count 3")
        self.targets[1].finish()
        recorder.finish()
        self.assertEqual(self.written(), [1, 2, 3])
        self.assert_whole()


class Spellings(AttachTest):
    def test_as_people_type_them(self):
        one, two = (self.start_subject("obedient.c").pid for _ in range(2))
        for words in ([f"{one},{two}"], [f"{one}, {two},"], [one, "-p", two], [f"{one} {two}"], [f"{one}\n{two}\n"],
                      [one, two, one]):
            with self.subTest(words):
                self.record("-p", *words, "-w", "counter", "--duration", "1ms", "-o", "%p")
                self.assertEqual([process["pid"] for process in info(self.folder / str(one))["processes"]], [one, two])

    def test_one_refusal_leaves_all_alone(self):
        target = self.start_subject("obedient.c")
        before = status_of(target.pid, "SigCgt")
        said = self.record("-p", target.pid, 2 ** 31 - 1, "-w", "counter", status=125).stderr
        self.assertIn("there is no process 2147483647", said)
        self.assertEqual((status_of(target.pid, "SigCgt"), list(self.folder.iterdir())), (before, []))

    def test_a_later_failure_leaves_the_trace_incomplete(self):
        target = self.start_subject("obedient.c")
        awkward = self.start_subject("awkward.c", "no-descriptors")
        recorder = self.start_attaching(target.pid, awkward.pid, "-w", "counter")
        recorder.await_message("cannot load the runtime")
        target.ask("count 2")
        recorder.finish(signal.SIGINT, status=125)
        self.assertEqual(self.written(), [1, 2])
        self.assertFalse(info(self.trace)["complete"])
        self.assertIn(f"Process {awkward.pid} was named with -p, but was not recorded", info(self.trace)["reasons"][0])

    def test_a_name_that_only_a_later_process_has(self):
        first, second = self.start("cat"), self.start_subject("obedient.c")
        first.ask("done")
        recorder = self.start_attaching(first.pid, second.pid, "-w", "counter")
        self.assertIn("another of the processes", recorder.await_message(f"attached to process {second.pid} "))
        second.ask("count 2")
        recorder.finish(signal.SIGINT)
        self.assertEqual(self.written(), [1, 2])
        self.assert_whole()

    def test_a_duration_with_a_unit(self):
        target = self.start_subject("obedient.c")
        self.record("-p", target.pid, "-w", "counter", "--duration", "0.002m")
        self.assertGreaterEqual(info(self.trace)["duration_ns"], 120e6)
