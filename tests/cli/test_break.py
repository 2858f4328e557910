"""--break, and what gdb finds there."""

import os
import re
import shlex
import signal

from support import BACKENDS, events, info, needs_program, run, skip, value
from support.running import AttachTest, status_of


class Breaks(AttachTest):
    def await_stop(self, recorder, pid):
        said = recorder.await_message("kill -CONT")
        self.assertEqual({status_of(int(tid), "State")[0] for tid in os.listdir(f"/proc/{pid}/task")}, {"T"})
        return said

    def debug(self, said, *orders):
        command = shlex.split(re.search(r"gdb -p .*", said)[0])
        options = [word for order in orders for word in ("-ex", order)]
        session = run([*command, "-nx", "-batch", "-iex", "set debuginfod enabled off", *options], status=None)
        if "ptrace:" in session.stderr:
            skip("ptrace is forbidden")
        return session.stdout

    def test_stops_at_the_value_and_goes_on(self):
        recorder = self.start_recorded("obedient.c", "--break", "counter=500")
        recorder.tell("count 1000")
        said = self.await_stop(recorder, recorder.subject_pid)
        self.assertRegex(said, rf"(?s)counter 499 -> 500.*store.*gdb -p {recorder.subject_pid}\b")
        self.assertEqual(self.written()[-1], 500)
        os.kill(recorder.subject_pid, signal.SIGCONT)
        recorder.answer()
        recorder.finish()
        self.assertEqual(self.written(), list(range(1, 1001)))
        self.assertEqual([value(event["new"]) for event in events(self.trace) if event.get("break")], [500])
        self.assert_whole()

    def test_without_a_value_each_write_stops(self):
        recorder = self.start_recorded("obedient.c", "--break", "counter")
        recorder.tell("count 8")
        for number in range(1, 9):
            self.assertIn(f"-> {number}", self.await_stop(recorder, recorder.subject_pid))
            os.kill(recorder.subject_pid, signal.SIGCONT)
        recorder.answer()

    def test_interrupt_reaches_a_process_at_a_break(self):
        recorder = self.start_recorded("obedient.c", "--break", "counter")
        recorder.tell("store 1")
        self.await_stop(recorder, recorder.subject_pid)
        recorder.send_signal(signal.SIGTERM)
        self.assertEqual(recorder.wait(30), 128 + signal.SIGTERM)

    def check_frames(self, recorder, target, order, number, top):
        target.tell(order)
        session = self.debug(self.await_stop(recorder, target.subject_pid), "backtrace", "print counter")
        frames = re.findall(r"^#\d+ +(?:0x\w+ in )?(.*)", session, re.MULTILINE)
        # gdb shows the helpers in which glibc 2.41 makes a system call.
        self.assertRegex(next(frame for frame in frames if not re.match(r"\w*_syscall_cancel\w* ", frame)), top)
        self.assertRegex(" ".join(frames), r"\b(main|count_in_thread) \(")
        self.assertNotRegex(" ".join(frames), r"\?\?|signal handler|runtime")
        self.assertIn(f"$1 = {number}", session)
        os.kill(target.subject_pid, signal.SIGCONT)
        target.answer()

    @needs_program("gdb")
    def test_gdb_finds_the_writer_on_top(self):
        for order, number, top in [("store 1", 1, "^store "), ("count 200", 100, "^store "),
                                   ("thread 200", 100, "^store "), ("receive 9", 9, r"^\w*read ")]:
            recorder = self.start_recorded("obedient.c", "--break", f"counter={number}")
            self.check_frames(recorder, recorder, order, number, top)
            recorder.finish()

    @needs_program("gdb")
    def test_in_an_attached_process(self):
        target = self.start_subject("obedient.c")
        recorder = self.attach(target.pid, "--break", "counter=100")
        self.check_frames(recorder, target, "count 200", 100, "^store ")
        recorder.finish(signal.SIGINT)
        self.assertEqual(self.written(), list(range(1, 201)))

    def test_a_process_that_is_left_stopped_is_not_called_killed(self):
        target = self.start_subject("obedient.c")
        recorder = self.attach(target.pid, "--break", "counter=100")
        target.tell("count 200")
        self.await_stop(recorder, target.pid)
        recorder.finish(signal.SIGINT)
        self.assertIn(f"process {target.pid} was still running or stopped", "".join(info(self.trace)["unverified"]))
        os.kill(target.pid, signal.SIGCONT)

    @needs_program("gdb")
    def test_gdb_sees_a_heap_object_that_threads_share(self):
        for backend in BACKENDS:
            recorder = self.start_recorded("crowd.c", "--backend", backend, "-w", "ledger->sum", "--break",
                                           "ledger->last_order=300")
            recorder.tell("300")
            session = self.debug(self.await_stop(recorder, recorder.subject_pid), "print *ledger")
            self.assertIn("{sum = 300, last_order = 300, constant = 1234567}", session)
            os.kill(recorder.subject_pid, signal.SIGCONT)
            self.assertEqual((recorder.answer(), recorder.ask("200")), ("300 done\n", "500 done\n"))
            recorder.finish()
            self.assertEqual(len(events(self.trace, "--kind", "update")), 500)
            self.assert_whole()

    @needs_program("gdb")
    def test_gdb_can_continue_as_far_as_a_real_crash(self):
        recorder = self.start_recorded("obedient.c", "--break", "counter=2")
        recorder.tell("count 100\nlose\nvisit 1")
        session = self.debug(self.await_stop(recorder, recorder.subject_pid), "continue", "backtrace", "print counter")
        self.assertRegex(session, r"(?s)fatal_signal.* obey \(.* main \(.*\$1 = 100")
        os.kill(recorder.subject_pid, signal.SIGCONT)
        recorder.finish(status=128 + signal.SIGSEGV)
