"""Under --locks real programs give their native results, and each lock in the trace has one holder at a time."""

import concurrent.futures
import gzip
import random
from collections import Counter

from programs.case import ProgramTest
from programs.servers import Memcached, PostgreSQL, Redis, unpacked
from support import accesses, events, info, needs_program, run


class Locks(ProgramTest):
    def locking(self, *specs):
        return self.recorder(*specs, options=["--locks"])

    def check_turns(self):
        """Gives the events that synchronise."""
        facts = info(self.trace)
        self.assertEqual((facts["reasons"], facts["complete"]), ([], True))
        found = events(self.trace, "--kind", "sync")
        holders = {}
        for event in found:
            if event["name"] == "lock":
                self.assertEqual(holders.setdefault(event["key"], event), event)
            elif event["name"] == "unlock" and event["key"] in holders:
                self.assertEqual(holders.pop(event["key"])["tid"], event["tid"])
            elif event["name"] == "unlock":
                self.assertNotEqual(event["pid"], found[0]["pid"], "only a forked child has locks from before")
        return found

    def test_memcached_holds_its_lock_at_each_write_to_its_statistics(self):
        server = Memcached(self.folder, unpacked("built/memcached"))
        with server.running(self.locking("stats.total_items")), concurrent.futures.ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(lambda key: server.ask(f"set {key} 0 0 1", "x", f"get {key}"), range(100)))
        self.assertEqual(answers, [f"STORED\nVALUE {key} 0 1\nx\nEND\n" for key in range(100)])
        self.assertLessEqual({"mutex", "condition", "thread", "socket"},
                             {event.get("primitive") for event in self.check_turns()})
        updates = accesses(self.trace, "--function", "do_item_link", "--changes")
        self.assertEqual(Counter(event["locks"][-1] for event in updates), {"stats_lock": 100})
        self.assertGreater(len({event["tid"] for event in updates}), 1)

    def test_redis_parks_its_io_threads_on_an_array_of_mutexes(self):
        server = Redis(self.folder)
        with server.running(self.locking("io_threads_op"), ["--io-threads", 2, "--io-threads-do-reads", "yes"]):
            run(["redis-benchmark", "-s", server.socket, "-n", 400, "-c", 16, "-t", "lpush", "-q"], timeout=300)
            self.assertEqual(server.ask("llen", "mylist"), "400")
        self.assertIn("io_threads_mutex+40", {event.get("lock") for event in self.check_turns()})

    @needs_program("pigz")
    def test_pigz_with_nothing_watched(self):
        text = " ".join(map(str, random.Random(1).choices(range(5000), k=200_000)))
        (self.folder / "text").write_text(text)
        run([*self.locking(), "pigz", "--processes", 4, "--blocksize", 32, "text"], cwd=self.folder)
        self.assertTrue(gzip.decompress((self.folder / "text.gz").read_bytes()).decode() == text)
        names = Counter(event["name"] for event in self.check_turns() if event.get("primitive") == "thread")
        self.assertEqual(names, dict.fromkeys(["create", "start", "end", "join"], 5))

    def test_postgresql_shares_its_semaphores_among_processes(self):
        server = PostgreSQL(self.folder)
        server.initialise()
        with server.running(self.locking("MyProc")):
            server.client("pgbench", "-i", "-q")
            self.assertIn("processed: 80/80", server.client("pgbench", "-c", 4, "-t", 20))
        found = self.check_turns()
        semaphores = [event for event in found if event.get("primitive") == "semaphore"]
        made = {event["key"] for event in semaphores if event["name"] == "reset"}
        self.assertGreater(len(made), 100)
        self.assertEqual({event["key"] for event in semaphores}, made)
        self.assertGreater(len({event["pid"] for event in found if event.get("primitive") == "signal"}), 4)
