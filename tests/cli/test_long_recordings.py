"""The chunks of a long recording are reused, and its trace still holds everything at every moment."""

import json
import os
import shutil
import signal
import struct

from support import ICHNAEA, compile_subject, events, info, run, skip, value
from support.running import LiveTest, status_of, wait_until

# In a trace of this size, a checkpoint is due after each MiB of chunks, and a hold is broken after 16.
SMALL = ["--max-size", "32M"]
PORTION = 40000  # stores: enough for a checkpoint
OVERFLOW = 20  # portions that would not fit without reuse
VERSION, CHECKPOINT = 8, 156
HEADER_SIZE, PAGE, CHUNK_HEADER_SIZE = 65536, 4096, 72
BLOCKS, ROWS, EVEN_STATE, ODD_STATE = 4, 5, 6, 7


def number_at(path, offset, form="I"):
    with open(path, "rb") as file:
        return struct.unpack(form, os.pread(file.fileno(), struct.calcsize(form), offset))[0]


def first_chunk_of(path, kind):
    offset = HEADER_SIZE
    while number_at(path, offset + 4) != kind:
        offset += number_at(path, offset + 8) or PAGE
    return offset


def has_ended(pid):
    try:
        return status_of(pid, "State").startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


class LongRecording(LiveTest):
    def begin(self, *options, prefix=()):
        self.program = self.start(*prefix, ICHNAEA, "record", "-w", "counter", *options, "--",
                                  compile_subject("marathon.c", "-pthread")).await_ready()
        # Sealing replaces the trace, and leaves this link with the raw one.
        self.raw = self.folder / "raw"
        self.raw.unlink(missing_ok=True)
        os.link(self.trace, self.raw)
        self.addCleanup(self.kill_program, self.program.subject_pid)

    def kill_program(self, pid):
        if not has_ended(pid):
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: has_ended(pid), "the program has ended")

    def feed(self, order=f"count {PORTION}", portions=1):
        """Waits for a checkpoint after each portion, so that no result depends on how soon the sealer runs."""
        for _ in range(portions):
            before = number_at(self.raw, CHECKPOINT)
            self.program.ask(order)
            wait_until(lambda before=before: number_at(self.raw, CHECKPOINT) > before, "there is a checkpoint")

    def assert_counted(self, least, most=None, trace=None):
        """The stores are 1, 2, 3 and so on: replay has checked each against the one before."""
        facts = info(trace or self.trace)
        stores = facts["kinds"]["write"]
        self.assertEqual((facts["reasons"], facts["complete"]), ([], True))
        self.assertTrue(least <= stores <= (most or least), (least, stores, most))
        last = events(trace or self.trace, "--kind", "write", "--from", facts["events"] - 5)[-1]
        self.assertEqual(value(last["new"]), stores)

    def assert_raw_reads_as_sealed(self):
        """The raw trace is replayed from its last checkpoint, and the sealed one was replayed in one go."""
        def reading(trace):
            facts = info(trace)
            tail = events(trace, "--from", max(1, facts["events"] - 30000))
            for event in tail:
                event.pop("time_ns"), event.pop("duration_ns", None)
            for key in ("sealed", "duration_ns", "path"):
                facts.pop(key, None)
            return facts, events(trace, "--to", 1)[0]["kind"], tail

        self.assertEqual(number_at(self.raw, VERSION), 2)
        self.assertEqual(reading(self.raw), reading(self.trace))


class Reuse(LongRecording):
    def test_more_is_recorded_than_the_file_has_room_for(self):
        self.begin(*SMALL)
        self.feed(portions=OVERFLOW)
        self.program.finish()
        self.assert_whole()
        self.assert_counted(OVERFLOW * PORTION)
        self.assertLess(self.raw.stat().st_size, 12 << 20)
        self.assertEqual((number_at(self.trace, VERSION), info(self.raw)["format"]), (1, 1))
        self.assert_raw_reads_as_sealed()

    def test_a_short_recording_keeps_the_first_format(self):
        self.begin()
        self.program.ask("count 20000")
        self.program.finish()
        self.assertEqual(number_at(self.raw, VERSION), 1)

    def test_the_events_are_the_same_as_without_reuse(self):
        def recorded(*options):
            self.begin("-w", "handler", "--alloc", "make_block", "--call", "step", *options)
            for _ in range(2):
                self.feed("mixed 5000") if options else self.program.ask("mixed 5000")
            self.program.finish()
            self.assert_whole()
            keys = ("seq", "kind", "object", "id", "name", "args", "result", "stack")
            return [[event.get(key) for key in keys] + [event.get("object") == "counter" and event.get("new")]
                    for event in events(self.trace)]

        self.assertEqual(recorded(), recorded(*SMALL))
        self.assert_raw_reads_as_sealed()

    def test_on_one_processor_the_program_waits_for_the_sealer(self):
        self.begin(prefix=["taskset", "-c", min(os.sched_getaffinity(0))])
        self.program.ask("count 8000000")
        self.program.finish()
        self.assert_whole()
        self.assertEqual(info(self.trace)["kinds"]["write"], 8000000)
        self.assertLess(self.raw.stat().st_size - self.trace.stat().st_size, 256 << 20)

    def test_threads(self):
        self.begin(*SMALL)
        self.feed(f"threads {2 * PORTION}", OVERFLOW // 2)
        self.program.finish()
        self.assert_whole()
        self.assertEqual(info(self.trace)["kinds"]["update"], OVERFLOW * PORTION)
        self.assert_raw_reads_as_sealed()

    def test_children_that_fail_to_exec_and_one_that_shares_contents(self):
        self.begin(*SMALL, "-w", "still")
        self.program.ask("idler")
        self.feed(f"forks {PORTION}", OVERFLOW)
        self.program.finish()
        self.assert_whole()
        kinds = info(self.trace)["kinds"]
        self.assertEqual((kinds["write"], kinds["unwatch"]), (OVERFLOW * (PORTION + 1), 2))
        self.assert_raw_reads_as_sealed()

    def test_the_chunks_of_killed_children_come_back(self):
        self.begin(*SMALL)
        self.feed(f"kills {PORTION}", 130)
        self.program.finish()
        facts = info(self.trace)
        self.assertEqual((facts["reasons"], facts["kinds"]["write"]), ([], 130 * (PORTION + 1)))

    def test_an_unseen_change_is_found_across_checkpoints(self):
        self.begin(*SMALL, "-w", "still")
        self.feed(portions=2)
        self.program.ask("poke 5")
        self.feed(portions=3)
        self.program.finish()
        for trace in (self.trace, self.raw):
            self.assertEqual([(event["object"], value(event["new"])) for event in events(trace, "--kind", "unseen")],
                             [("still", 5)])
            self.assertFalse(info(trace)["complete"])

    def test_the_size_limit_still_holds(self):
        self.begin("--max-size", "16M")
        self.program.ask("count 100000")
        self.program.send_signal(signal.SIGSTOP)
        self.program.ask("count 500000")
        self.program.send_signal(signal.SIGCONT)
        self.program.finish()
        facts = info(self.trace)
        self.assertIn("size limit", " ".join(facts["reasons"]))
        self.assertEqual((facts["kinds"]["write"] + facts["lost"], facts["kinds"].get("unseen", 0)), (600000, 0))
        self.assertLessEqual(self.raw.stat().st_size, 16 << 20)

    def test_io(self):
        self.begin(*SMALL, "--io")
        self.feed("calls 20000", OVERFLOW)
        self.program.finish()
        self.assert_whole()
        self.assertGreaterEqual(info(self.trace)["kinds"]["syscall"], OVERFLOW * 20000)
        self.assert_raw_reads_as_sealed()

    def test_kernel_events(self):
        prefix = ["unshare", "--mount", "sh", "-c", 'mount -t tracefs nodev /sys/kernel/tracing && exec "$@"', "sh"]
        if os.geteuid() != 0 or not shutil.which("unshare") or run([*prefix, "true"], status=None).returncode != 0:
            skip("cannot mount tracefs in a private namespace")
        self.begin(*SMALL, "--kernel", "syscalls:sys_enter_access", prefix=prefix)
        self.feed("calls 25000", OVERFLOW)
        self.program.ask("count 1")
        self.program.finish()
        self.assert_whole()
        facts = info(self.trace)
        self.assertGreaterEqual(facts["kinds"]["kernel"], OVERFLOW * 25000)
        self.assertEqual([event["kind"] for event in events(self.trace, "--from", facts["events"] - 2)],
                         ["kernel", "write", "unwatch"])


class BlockedCalls(LongRecording):
    def block_during(self, portions, *orders):
        self.begin("--max-size", "64M", "--io", "-w", "message")
        self.program.ask("block")
        for order in orders:
            self.program.ask(order)
        self.program.ask(f"count {portions * PORTION}")

    def unblock(self):
        """The call's read and the call itself, with the times of the first and the last store."""
        self.program.ask("unblock")
        self.program.finish()
        [read] = events(self.trace, "--kind", "read", "--object", "message")
        [call] = [event for event in events(self.trace, "--kind", "syscall")
                  if event["name"] == "write" and event["path"].endswith("fifo")]
        stores = ["--kind", "write", "--object", "counter"]
        first = events(self.trace, *stores, "--to", 200)[0]
        last = events(self.trace, *stores, "--from", info(self.trace)["events"] - 200)[-1]
        return read, call, first, last

    def test_a_call_keeps_its_place(self):
        self.block_during(4, "scribble 1")
        read, call, first, last = self.unblock()
        self.assert_whole()
        self.assertTrue(read["seq"] < call["seq"] < first["seq"] and "late" not in read and "late" not in call)
        self.assertGreater(call["time_ns"] + call["duration_ns"], last["time_ns"])

    def outlast(self, *orders):
        self.block_during(OVERFLOW, *orders)
        wait_until(lambda: number_at(self.raw, CHECKPOINT), "the sealer has gone on")
        return self.unblock()

    def test_a_call_that_outlasts_the_sealers_patience_is_marked_late(self):
        read, call, first, last = self.outlast()
        self.assert_whole()
        self.assertTrue(last["seq"] < read["seq"] < call["seq"] and read["late"] and call["late"])
        self.assertLess(call["time_ns"] - call["duration_ns"], first["time_ns"])
        self.assertIn("the time of its return", " ".join(info(self.trace)["notices"]))
        self.assertIn("(late)", self.ichnaea("log", "--kind", "syscall").stdout)
        slices = json.loads(self.ichnaea("export", "--format", "perfetto", "--kind", "syscall", "-o", "-").stdout)
        longest = max(slices["traceEvents"], key=lambda item: item.get("dur", 0) if "fifo" in str(item) else 0)
        self.assertLess(longest["ts"] * 1000, first["time_ns"])

    def test_a_late_read_of_bytes_that_have_changed_is_no_unseen_change(self):
        read = self.outlast("scribble 1")[0]
        facts = info(self.trace)
        self.assertEqual((read["value"][:2], facts["complete"], facts["verified"]), ("00", True, False))
        self.assertIn("marked late", " ".join(facts["unverified"]))

    def test_a_write_that_is_seen_long_before_its_call_returns(self):
        self.begin("--max-size", "64M", "-w", "inbox")
        self.program.ask("half")
        self.feed(f"count {8 * PORTION}")
        os.kill(self.program.pid, signal.SIGKILL)
        self.program.ask("rest")
        self.program.finish(status=-signal.SIGKILL)
        wait_until(lambda: has_ended(self.program.subject_pid), "the program has ended")
        self.assert_whole()
        write, read = events(self.trace, "--object", "inbox")[-3:-1]
        self.assertEqual((bytes.fromhex(write["new"]), read["value"]), (b"abcdefghijklmnop", b"a".hex()))


class Interruptions(LongRecording):
    def progress(self):
        return number_at(self.folder / "progress", 0, "q")

    def start_counting(self, checkpoints):
        self.begin("--max-size", "1G")
        self.program.ask("publish")
        self.program.tell("count 10000000")
        wait_until(lambda: number_at(self.raw, CHECKPOINT) >= checkpoints or self.progress() == 10000000,
                   "there are checkpoints")

    def test_sigkill_at_many_moments(self):
        for moment, victims in enumerate(["recorder", "program", "both"] * 3):
            with self.subTest(moment=moment, victims=victims):
                self.start_counting(moment + 1)
                if victims != "program":
                    self.program.kill()
                if victims == "recorder":
                    wanted = min(self.progress() + 400000, 10000000)
                    wait_until(lambda wanted=wanted: self.progress() >= wanted, "the program has gone on")
                self.kill_program(self.program.subject_pid)
                self.program.finish(status=128 + signal.SIGKILL if victims == "program" else -signal.SIGKILL)
                copy = self.folder / "copy"
                run(["cp", "--sparse=always", self.trace, copy])
                self.ichnaea("seal", "-i", copy)
                self.assert_counted(self.progress(), self.progress() + 1, copy)

    def test_a_stopped_sealer_loses_nothing_and_catches_up(self):
        self.begin(*SMALL)
        self.feed(portions=2)
        self.program.send_signal(signal.SIGSTOP)
        self.program.ask(f"count {8 * PORTION}")
        self.assert_counted(10 * PORTION)
        self.program.send_signal(signal.SIGCONT)
        self.feed(portions=OVERFLOW)
        self.program.finish()
        self.assert_whole()
        self.assert_counted((10 + OVERFLOW) * PORTION)

    def test_reading_while_recording(self):
        self.start_counting(1)
        for _ in range(4):
            least = self.progress()
            facts = info(self.trace)
            self.assertEqual(facts["reasons"], [])
            self.assertGreaterEqual(facts["kinds"]["write"], least)
        self.program.answer()
        self.assert_counted(10000000)

    def test_live_prints_every_event(self):
        with open(self.folder / "said", "wb") as said:
            self.program = self.start(ICHNAEA, "record", "-w", "counter", "--live", "--max-size", "64M", "--",
                                      compile_subject("marathon.c", "-pthread"), stderr=said).await_ready()
        self.raw = self.trace
        self.feed(f"count {2 * PORTION}", 4)
        self.program.communicate()
        self.assertEqual((self.folder / "said").read_text().count(" -> "), 8 * PORTION)

    def test_a_break_after_reuse_is_shown(self):
        self.begin(*SMALL, "--break", "message")
        self.feed(portions=4)
        self.program.tell("scribble 9")
        self.assertIn("scribble", self.program.await_message("kill -CONT"))


class Damage(LongRecording):
    def test_no_damage_to_what_the_sealer_wrote_passes(self):
        self.begin(*SMALL)
        self.feed(portions=3)
        self.program.finish()
        state = (EVEN_STATE, ODD_STATE)[number_at(self.raw, CHECKPOINT) % 2]
        places = [first_chunk_of(self.raw, kind) + CHUNK_HEADER_SIZE + offset
                  for kind, offsets in [(BLOCKS, [20]), (ROWS, [0, 5, 40]), (state, range(0, 200, 13))]
                  for offset in offsets]
        with open(self.raw, "r+b", buffering=0) as file:
            for place in [CHECKPOINT, *places]:
                with self.subTest(place):
                    byte = os.pread(file.fileno(), 1, place)
                    os.pwrite(file.fileno(), bytes([byte[0] ^ 0x81]), place)
                    facts = info(self.raw)
                    os.pwrite(file.fileno(), byte, place)
                    self.assertIn("damaged", " ".join(facts["reasons"]))
                    self.assertFalse(facts["complete"] or facts["verified"])

    def test_a_copy_that_was_overtaken_is_not_complete(self):
        self.begin(*SMALL)
        self.feed(portions=4)
        self.program.finish()
        with open(self.raw, "r+b") as file:
            file.seek(CHECKPOINT)
            file.write(bytes(4))
        self.assertIn("damaged", " ".join(info(self.raw)["reasons"]))
