"""record -p, on processes that are idle, waiting and busy."""

import os
import random
import signal
import time
from pathlib import Path

from support import accesses, events, functions, info, value
from support.running import AttachTest, read_line, status_of, wait_until

CYCLES = 60 if os.environ.get("ICHNAEA_LONG") else 6


def footprint(pid):
    """The mappings of the program and of libc, the bytes of their code, and what the kernel says of its signals."""
    lines = [line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]
    own = [line for line in lines if line[-1].endswith(("/obedient", "/libc.so.6"))]
    code = b""
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for start, end in ([int(edge, 16) for edge in line[0].split("-")] for line in own if "x" in line[1]):
            code += os.pread(memory.fileno(), end - start, start)
    pages = {(page, line[1]) for line in own for page in range(*(int(edge, 16) for edge in line[0].split("-")), 4096)}
    return (pages, hash(code), [status_of(pid, key) for key in ("SigBlk", "SigIgn", "SigCgt", "TracerPid")],
            sorted(os.listdir(f"/proc/{pid}/fd")), [line for line in lines if ".trace" in "".join(line)])


class Idle(AttachTest):
    def setUp(self):
        super().setUp()
        self.target = self.start_subject("obedient.c")

    def test_records_between_attach_and_detach(self):
        self.target.ask("count 5")
        recorder = self.attach(self.target.pid, "-w", "counter")
        self.assertEqual(status_of(self.target.pid, "TracerPid"), "0")
        self.target.ask("count 1000")
        self.target.ask("receive 77")
        self.assertRegex(recorder.finish(signal.SIGINT), r"detached from process \d+, which was stopped for [\d.]+ ms")
        self.target.ask("count 5")
        self.assertEqual(self.written(), [*range(6, 1006), 77])
        writes = events(self.trace, "--kind", "write")
        self.assertEqual((value(writes[0]["old"]), functions(writes[0])[0]), (5, "store"))
        self.assertIn("main", functions(writes[0]))
        self.assertEqual(writes[-1]["via"], "syscall:read")
        self.assertLess(info(self.trace)["traps"], 50)
        self.assert_whole()
        self.target.finish()

    def test_detach_puts_everything_back_and_can_be_repeated(self):
        before = self.target.ask("state"), footprint(self.target.pid)
        for cycle in range(3):
            recorder = self.attach(self.target.pid, "-w", "counter")
            self.target.ask("count 100")
            for _ in range(20):
                self.target.ask("nothing")
            self.assertNotEqual(footprint(self.target.pid)[1], before[1][1], "no code was patched")
            recorder.finish(signal.SIGTERM)
            self.assertEqual((self.target.ask("state"), footprint(self.target.pid)), before)
            self.assertEqual(self.written(), list(range(100 * cycle + 1, 100 * cycle + 101)))
            self.assert_whole()

    def test_handlers_that_were_installed_keep_working(self):
        recorder = self.attach(self.target.pid, "-w", "counter")
        self.target.ask(f"signal {signal.SIGUSR1:d}")
        self.target.ask(f"signal {signal.SIGFPE:d}")
        self.target.ask(f"signal {signal.SIGSYS:d}")
        recorder.finish(signal.SIGINT)
        self.assertEqual(self.written("--function", "on_signal"), [-signal.SIGUSR1, -signal.SIGFPE])
        self.assertEqual(int(status_of(self.target.pid, "SigPnd"), 16), 1 << signal.SIGSYS - 1)
        self.target.ask(f"signal {signal.SIGUSR1:d}")
        self.target.finish()

    def test_pointer_is_followed_from_its_present_value(self):
        recorder = self.attach(self.target.pid, "-w", "*current")
        self.target.ask("visit 9")
        recorder.finish(signal.SIGINT)
        self.assertEqual([(event["field"], value(event["new"])) for event in accesses(self.trace)], [("visits", 9)])
        self.target.ask("visit 10")

    def test_thread_local_of_a_thread_that_exists(self):
        for number in (4, 5):
            recorder = self.attach(self.target.pid, "-w", "local")
            self.target.ask(f"local {number}")
            recorder.finish(signal.SIGINT)
            self.assertEqual(self.written(), [number])

    def test_calls_and_allocations_can_be_recorded_again(self):
        before = footprint(self.target.pid)
        for _ in range(2):
            recorder = self.attach(self.target.pid, "--call", "store", "--alloc", "renew")
            self.target.ask("count 20")
            self.target.ask("renew 7")
            recorder.finish(signal.SIGINT)
            self.assertEqual((len(events(self.trace, "--kind", "return")), self.written()), (20, [7]))
            self.assertEqual(footprint(self.target.pid), before)
        self.target.ask("renew 8")

    def test_follows_new_threads_and_children(self):
        recorder = self.attach(self.target.pid, "-w", "counter")
        self.target.ask("thread 2")
        self.target.ask("child 1")
        recorder.finish(signal.SIGINT)
        self.assertEqual(self.written(), [1, 2, 3, 2])
        self.assertEqual(len({event["tid"] for event in events(self.trace, "--kind", "write")}), 2)

    def test_duration_detaches(self):
        started = time.monotonic()
        self.assertIn("detached", self.record("-p", self.target.pid, "-w", "counter", "--duration", "0.3").stderr)
        self.assertGreater(time.monotonic() - started, 0.3)
        self.assert_whole()
        self.target.ask("count 1")

    def test_control_detaches(self):
        recorder = self.attach(self.target.pid, "-w", "counter")
        self.assertIn("Detached from 1 process", self.ichnaea("control", "detach").stdout)
        recorder.finish()
        self.target.ask("count 1")
        self.assertEqual(self.written(), [])

    def test_target_ends_the_recording(self):
        recorder = self.attach(self.target.pid, "-w", "counter")
        self.target.ask("count 2")
        self.target.finish()
        self.assertIn("has ended", recorder.finish())
        self.assertEqual(self.written(), [1, 2])
        self.assert_whole()

    def test_killed_recorder_leaves_a_trace_and_a_free_process(self):
        before = footprint(self.target.pid)
        recorder = self.attach(self.target.pid, "-w", "counter")
        self.target.ask("count 50")
        os.killpg(recorder.pid, signal.SIGKILL)
        wait_until(lambda: footprint(self.target.pid) == before, "the process is as it was")
        self.target.ask("count 1")
        self.assertEqual(self.written(), list(range(1, 51)))
        self.record("-p", self.target.pid, "-w", "counter", "--duration", "0.01", "-o", "again.trace")


class Waiting(AttachTest):
    SECONDS = 4

    def test_no_call_fails_or_starts_its_timeout_again(self):
        target = self.start_subject("waiters.c", self.SECONDS)
        time.sleep(1)
        for _ in range(2):
            last_touch = time.monotonic()
            recorder = self.attach(target.pid, "-w", "counter")
            self.ichnaea("control", "pause")
            self.ichnaea("control", "resume")
            recorder.finish(signal.SIGINT)
        lines = [read_line(target.stdout).split() for _ in range(5)]
        for name, result, start, end in lines:
            self.assertEqual((name, result), (name, "0"))
            self.assertGreaterEqual(float(end) - float(start), self.SECONDS, name)
            self.assertLess(float(end), last_touch + self.SECONDS, f"{name} waited all over again")
        rest = target.communicate(timeout=30)[0].decode().splitlines()
        self.assertEqual(sorted(line.split()[:2] for line in rest),
                         [["epoll_wait", "0"], ["poll_ever", "0"], ["read", "0"]])

    def test_each_thread_is_armed_when_it_wakes(self):
        target = self.start_subject("waiters.c", 3)
        recorder = self.attach(target.pid, "-w", "counter")
        for _ in range(5):
            self.assertEqual(read_line(target.stdout).split()[1], "0")
        target.finish()
        recorder.finish()
        self.assertEqual(len({event["tid"] for event in events(self.trace, "--kind", "write")}), 8)


class Busy(AttachTest):
    def cycle(self, work, threads, *options):
        target = self.start_subject("restless.c", work, threads)
        for _ in range(CYCLES):
            recorder = self.attach(target.pid, "-w", "rounds", *options)
            wait_until(lambda: info(self.trace)["events"] > 1, "an access is recorded")
            self.assertIn("detached from", recorder.finish(signal.SIGINT))
            self.assert_whole()
        target.finish(signal.SIGTERM)

    def test_only_thread_in_malloc(self):
        self.cycle("malloc", 1)

    def test_threads_in_malloc(self):
        self.cycle("malloc", 4)

    def test_threads_in_the_allocators_wrappers(self):
        self.cycle("malloc", 3, "--alloc", "allocate", "--alloc-size", 1100)

    def test_threads_in_annotations(self):
        self.cycle("annotate", 3)

    def test_handler_interrupts_malloc(self):
        self.cycle("signals", 1)

    def test_only_thread_in_the_loader(self):
        self.cycle("dlopen", 1)

    def test_threads_in_the_loader(self):
        self.cycle("dlopen", 3)

    def test_threads_being_created(self):
        self.cycle("threads", 2)

    def test_processes_being_created(self):
        self.cycle("processes", 1)

    def test_registers_and_errno_survive(self):
        self.cycle("compute", 2)

    def test_recorder_killed_while_it_holds_the_threads(self):
        for cycle in range(2 * CYCLES):
            target = self.start_subject("restless.c", "compute", 3)
            caught = status_of(target.pid, "SigCgt")
            recorder = self.start_attaching(target.pid, "-w", "rounds", "-o", f"{cycle}.trace")
            while (status_of(target.pid, "TracerPid"), status_of(target.pid, "SigCgt")) == ("0", caught):
                self.assertIsNone(recorder.poll())
            time.sleep(random.choice([0, 0.0005, 0.002, 0.005]))
            recorder.kill()
            recorder.wait()
            target.finish(signal.SIGTERM)
