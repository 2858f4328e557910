"""record --locks: what orders threads, and the locks that each access holds."""

import collections
import json
import shutil
import signal
import sqlite3

from support import TestCase, compile_subject, events, functions, info, on_each_backend, value
from support.running import AttachTest, LiveTest, wait_until

GIVING = {"unlock", "release", "exchange", "arrive", "create", "end"}
TAKING = {"lock", "read_lock", "acquire", "exchange", "depart", "start", "join"}


def keys(found, tid, names, primitive):
    return {event["key"]: event["seq"] for event in found
            if event["tid"] == tid and event.get("name") in names and event.get("primitive") == primitive}


def held(trace, *filters):
    return [(value(event["new"], signed=True), event["locks"])
            for event in events(trace, "--kind", "write", "--object", "counter", *filters)]


def operations(trace, lock):
    return [event["name"] for event in events(trace, "--kind", "sync") if event.get("lock") == lock]


class HandingOver(TestCase):
    def check_ways(self, program, spec, least):
        """Each way's write must be followed by a release, and its read come after an acquire of the same key."""
        ways = [line.split() for line in self.record("--locks", "-w", spec, "--", program).stdout.splitlines()]
        self.assertGreaterEqual(len(ways), least)
        found = events(self.trace)
        for number, (name, primitive) in enumerate(ways):
            with self.subTest(name):
                write, read = (event for event in found if "via" in event and event["offset"] == 4 * number)
                self.assertNotEqual(write["tid"], read["tid"])
                between = found[write["seq"]:read["seq"]]
                given = keys(reversed(between), write["tid"], GIVING, primitive)
                taken = keys(between, read["tid"], TAKING, primitive)
                self.assertTrue([key for key in given if given[key] < taken.get(key, 0)], between)
                if primitive in ("mutex", "rwlock", "spin_lock", "stream") or name.endswith(("critical", "lock_t")):
                    self.assertEqual((len(write["locks"]), len(read["locks"])), (1, 1))
                else:
                    self.assertEqual((write["locks"], read["locks"]), ([], []))
        facts = info(self.trace)
        self.assertEqual((facts["reasons"], facts["verified"]), ([], True))
        self.assertNotIn("--locks", " ".join(facts["notices"]))
        return found


@on_each_backend
class Ways(HandingOver):
    def test_every_way_of_c(self):
        found = self.check_ways(compile_subject("handing_over.c"), "*values", 58)
        self.assertEqual({"main" in functions(event) for event in found if event.get("name") == "create"}, {True})

    def test_every_way_of_cxx(self):
        found = self.check_ways(compile_subject("locking.cc", "-std=c++17"), "values", 5)
        self.assertEqual([event["locks"] for event in found if event["kind"] == "read"][:2],
                         [["bank::vault.door"], ["bank::ledger"]])


class OtherForms(HandingOver):
    def test_every_way_of_openmp(self):
        self.check_ways(compile_subject("teamwork.c", "-fopenmp"), "values", 10)

    def test_static_glibc(self):
        self.check_ways(compile_subject("handing_over.c", "-static", "-DSTATIC"), "*values", 58)

    def test_musl(self):
        for flags in [], ["-static"]:
            self.check_ways(compile_subject("handing_over.c", *flags, compiler="musl-gcc"), "*values", 51)

    def test_stripped_static_program_gets_a_notice(self):
        self.record("--locks", "--", compile_subject("handing_over.c", "-static", "-DSTATIC", "-s"))
        self.assertRegex(" ".join(info(self.trace)["notices"]), "--locks cannot see its lock functions")


class Locking(LiveTest):
    def obey(self, orders, *options):
        result = self.record("--locks", *options, "--", compile_subject("locking.c"), input="\n".join(orders) + "\n")
        return result.stdout.splitlines()[-1].split()[0]


@on_each_backend
class Held(Locking):
    def test_locks_have_the_names_of_what_they_lie_in(self):
        address = self.obey(["names"], "-w", "counter", "-w", "*current", "--alloc", "open_account", "--as", "account")
        block = next(item["id"] for item in info(self.trace)["objects"] if item["name"] == "open_account")
        self.assertEqual(held(self.trace),
                         [(1, []), (2, ["plain"]), (3, ["table", "accounts[3].lock"]), (4, ["current->lock"]),
                          (5, [f"open_account#{block}.lock"]), (6, [address])])
        writes = events(self.trace, "--object", "counter", "--kind", "write")
        self.assertEqual([event.get("read_locks") for event in writes], [None, None, ["table"], None, None, None])

    def test_only_what_succeeds_counts(self):
        self.obey(["kinds"], "-w", "counter")
        self.assertEqual(held(self.trace), [(1, ["recursive"]), (2, ["recursive"]), (3, ["checking"]), (4, []),
                                            (5, ["plain"]), (6, []), (7, ["robust"])])
        self.assertEqual([operations(self.trace, lock) for lock in ("recursive", "checking", "robust")],
                         [["lock", "unlock"], ["lock", "unlock"], ["reset", "lock", "lock", "unlock"]])
        self.assertEqual([event["name"] for event in events(self.trace, "--kind", "sync")].count("catch_up"), 1)

    def test_contending_threads_take_turns_under_signals(self):
        self.obey(["contend 4000"], "-w", "counter")
        turns = [event for event in events(self.trace) if event["kind"] == "write" or event.get("lock") == "plain"]
        self.assertEqual([event.get("name") or event["locks"] for event in turns],
                         ["lock", ["plain"], "unlock"] * 12000)
        self.assertEqual([event["tid"] for event in turns[::3]], [event["tid"] for event in turns[2::3]])
        self.assert_whole()

    def test_signals_do_not_upset_the_depth_of_a_recursive_lock(self):
        self.obey(["nest 4000", "count 1"], "-w", "counter")
        self.assertEqual(collections.Counter(operations(self.trace, "recursive")), {"lock": 4000, "unlock": 4000})
        self.assertEqual(held(self.trace), [(1, [])])

    def test_lock_that_is_made_anew_is_held_no_longer(self):
        self.obey(["renew"], "-w", "counter")
        self.assertEqual(held(self.trace), [(1, ["recursive"]), (2, [])])
        self.assertEqual(operations(self.trace, "recursive"), ["lock", "lock", "unlock"])

    def test_futex_word_shows_each_change_and_only_so_many_are_watched(self):
        self.obey(["words 258"], "-w", "counter")
        self.assertEqual(operations(self.trace, "words[257]"), ["found", "acquire", "exchange", "release", "acquire"])
        self.assertEqual([event["lock"] for event in events(self.trace) if event.get("name") == "lost"],
                         ["words[0]", "words[1]"])
        self.assert_whole()

    def test_futex_word_ends_with_its_frame(self):
        self.obey(["frame 100"], "-w", "counter")
        names = [event["name"] for event in events(self.trace) if event.get("primitive") == "futex"]
        self.assertEqual(names[:5], ["found", "acquire", "release", "reset", "found"])


class Recordings(Locking):
    def test_child_holds_its_own_copy(self):
        self.obey(["fork"], "-w", "counter")
        self.assertEqual(held(self.trace), [(1, ["plain"]), (2, [])])
        lock, in_child, unlock = (event["key"] for event in events(self.trace) if event.get("lock") == "plain")
        self.assertEqual((lock == unlock, lock == in_child), (True, False))
        self.assert_whole()

    def test_lock_beside_a_watched_member_is_named(self):
        for *options, name in ("-w", "current->cents", "current->lock"), ("--type", "account.cents", "account#1.lock"):
            self.obey(["pay 5"], *options)
            self.assertEqual([event["locks"] for event in events(self.trace, "--kind", "write")], [[name]] * 2)
            self.assertEqual(operations(self.trace, name), ["unlock", "lock", "unlock"])

    def test_ring_remembers_a_lock_whose_event_is_gone(self):
        self.obey(["lock", "count 5000"], "-w", "counter", "--ring", "64K")
        self.assertEqual(operations(self.trace, "plain"), [])
        self.assertEqual({tuple(locks) for _, locks in held(self.trace)}, {("plain",)})

    def test_locks_are_followed_through_a_pause(self):
        program = self.start_recorded("locking.c", "--locks", "-w", "counter", "--paused")
        for order, state in ("lock", "resume"), ("count 1", "pause"), ("unlock", "resume"):
            program.ask(order)
            self.ichnaea("control", state)
        program.ask("count 1")
        program.finish()
        self.assertEqual((held(self.trace), operations(self.trace, "plain")), ([(1, ["plain"]), (2, [])], []))
        self.assertEqual([event.get("name") for event in events(self.trace)].count("resume"), 2)

    def test_checkpoint_keeps_the_locks_held(self):
        program = self.start_recorded("locking.c", "--locks", "-w", "counter", "--max-size", "32M")
        program.ask("lock")
        program.ask("count 40000")
        wait_until(lambda: self.trace.open("rb").read(160)[156] != 0, "there is a checkpoint")
        program.ask("count 1")
        last = info(self.trace)["events"] - 9
        self.assertEqual(held(self.trace, "--from", last)[-1], (40001, ["plain"]))
        program.finish()
        self.assertEqual(held(self.trace, "--from", last)[-1], (40001, ["plain"]))

    def test_locks_that_come_and_go_cost_no_table(self):
        first = int(self.obey(["churn 20000"], "-w", "counter"), 16)
        self.assertLess(self.trace.stat().st_size, 20000 * 3 * 4)
        self.assertEqual(held(self.trace, "--from", 59000)[-300:],
                         [(i, [hex(first + 40 * i)]) for i in range(19700, 20000)])

    def test_with_nothing_watched(self):
        self.obey(["names", "words 1"])
        self.assertEqual(operations(self.trace, "accounts[3].lock"), ["lock", "unlock"])
        facts = info(self.trace)
        self.assertEqual((facts["kinds"]["sync"], facts["traps"]), (facts["events"], 0))
        self.assertIn("--locks", self.ichnaea("info").stdout)

    def test_ignored_function_still_synchronises(self):
        self.obey(["fork"], "-w", "counter", "--ignore", "fork_holding")
        self.assertEqual((held(self.trace), operations(self.trace, "plain")), ([], ["lock", "unlock", "unlock"]))

    def test_without_patches(self):
        self.obey(["fork"], "-w", "counter", "--no-patch")
        self.assertEqual(held(self.trace), [(1, ["plain"]), (2, [])])

    def test_count_is_refused(self):
        said = self.record("--locks", "--count", "--", "true", status=125).stderr
        self.assertIn("--count keeps no events, so it cannot keep the order of events that --locks is for", said)


class Output(Locking):
    def test_log_folds_only_what_holds_the_same_locks(self):
        self.obey(["count 50", "lock", "count 50", "unlock"], "-w", "counter", "--writes")
        free, locked = self.ichnaea("log", "--kind", "write").stdout.splitlines()
        self.assertRegex(free, r"counter 0 -> 50 .*locking.c:\d+$")
        self.assertRegex(locked, r"counter 50 -> 100 .*, holding plain$")
        self.assertRegex(self.ichnaea("log", "--kind", "sync").stdout, r"sync +unlock mutex plain ")

    def test_report_counts_synchronisation_only_on_request(self):
        self.obey(["contend 10"], "-w", "counter")
        self.assertRegex(self.ichnaea("report", "--kind", "sync").stdout, r"30 +sync +unlock .*count_under_lock")
        self.assertNotIn("unlock", self.ichnaea("report").stdout)

    def test_live_prints_the_locks(self):
        result = self.record("--locks", "--live", "-w", "counter", "--", compile_subject("locking.c"), input="names\n")
        self.assertIn("holding table (for reading), accounts[3].lock", result.stdout + result.stderr)

    def test_exports(self):
        self.obey(["names"], "-w", "counter")
        for form in ("sqlite", "perfetto", "json", "html"):
            self.ichnaea("export", "--format", form, "-o", form)
        rows = sqlite3.connect(self.folder / "sqlite").execute("SELECT kind, name, detail FROM events").fetchall()
        self.assertIn(("write", None, '{"locks":["plain"]}'), rows)
        self.assertIn(("read_lock", "table"),
                      [(name, json.loads(detail).get("lock")) for _, name, detail in rows if name])
        slices = json.loads((self.folder / "perfetto").read_text())["traceEvents"]
        self.assertIn("lock mutex accounts[3].lock", [item["name"] for item in slices])
        self.assertIn(["plain"], [item["args"].get("locks") for item in slices])
        self.assertIn('"locks":["plain"]', (self.folder / "json").read_text())
        self.assertIn("counter 1 -> 2, holding plain", (self.folder / "html").read_text().replace("\\u003e", ">"))

    def test_names_outlast_the_program(self):
        program = shutil.copy(compile_subject("locking.c"), self.folder / "copy")
        self.record("--locks", "-w", "counter", "--", program, input="names\n")
        program.unlink()
        self.assertEqual(held(self.trace)[2], (3, ["table", "accounts[3].lock"]))


class Attached(AttachTest):
    def record_orders(self, target, *orders):
        recorder = self.attach(target.pid, "--locks", "-w", "counter")
        for order in orders:
            target.ask(order)
        recorder.finish(signal.SIGINT)
        self.assert_whole()

    def steps_of_writer(self):
        tid = events(self.trace, "--kind", "write")[0]["tid"]
        return [(event.get("name"), event.get("lock")) for event in events(self.trace, "--tid", tid)
                if event["kind"] in ("sync", "write")]

    def test_threads_that_were_waiting_come_back_with_their_mutexes(self):
        target = self.start_subject("locking.c")
        target.ask("waiter 0")
        self.record_orders(target, "wake")
        self.assertEqual(held(self.trace), [(-1, ["waited"])])
        self.assertEqual(self.steps_of_writer()[:3], [("catch_up", None), ("lock", "waited"), (None, None)])

        target.ask("lock")
        target.ask("waiter 1")
        self.record_orders(target, "unlock", "wake")
        self.assertEqual(held(self.trace), [(-2, ["plain"])])
        self.assertEqual(operations(self.trace, "plain"), ["unlock", "lock", "unlock"])
        target.ask("contend 100")
        target.finish()
