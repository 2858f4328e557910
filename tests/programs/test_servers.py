"""Servers under load give their native results."""

import concurrent.futures
import re

from programs.case import ProgramTest
from programs.servers import Memcached, Nginx, PostgreSQL, Redis, number_after, wait_until
from support import accesses, functions, needs_program, on_each_backend, run, value


@on_each_backend
class PostgreSQLTest(ProgramTest):
    def test_initdb_pgbench_and_amcheck(self):
        server = PostgreSQL(self.folder)
        server.initialise(self.recorder(*server.GLOBALS))
        self.check_trace("PostgreSQL `initdb`", server.GLOBALS)

        with server.running(self.recorder(*server.GLOBALS)):
            server.client("pgbench", "-i", "-q")
            self.assertIn("processed: 400/400", server.client("pgbench", "-c", 8, "-t", 50))
            self.assertEqual(server.query("select count(*) from pgbench_history"), "400")
            self.assertEqual(server.query("select (select sum(abalance) from pgbench_accounts) = sum(delta) "
                                          "from pgbench_history"), "t")
            self.assertEqual(server.client("pg_amcheck", "--install-missing", "--heapallindexed", "postgres"), "")
        self.check_trace("PostgreSQL `pgbench -c 8`, `pg_amcheck`", server.GLOBALS)

        # A backend sets the pointer once for each statement, and pgbench's transaction has seven.
        statements = [event for event in accesses(self.trace, "--object", "debug_query_string", "--kind", "write")
                      if value(event["new"]) != 0]
        self.assertGreaterEqual(len(statements), 7 * 400)
        self.assertGreaterEqual(len({event["pid"] for event in statements}), 8)


class NginxTest(ProgramTest):
    @needs_program("wrk")
    def test_a_reload_under_load(self):
        server = Nginx(self.folder)
        with server.running(self.recorder(*server.GLOBALS)), concurrent.futures.ThreadPoolExecutor() as pool:
            # A reload closes idle connections, which wrk would count as errors.
            load = pool.submit(server.load, 4, "-H", "Connection: close")
            for _ in range(100):
                self.assertEqual(server.get("/page.txt"), (self.folder / "page.txt").read_text())
            server.configure("second")
            server.tell("reload")
            wait_until(lambda: server.get("/edition") == "second", "the new workers")
            self.assertNotRegex(load.result(), "Socket errors|Non-2xx")
            self.assertGreater(number_after("Requests/sec:", load.result()), 0)
        self.assertNotRegex((self.folder / "server.log").read_text(), r"\[(alert|crit|emerg|error)\]")
        facts = self.check_trace("nginx under wrk, with a reload", server.GLOBALS)
        self.assertEqual([process["end"] for process in facts["processes"]], ["exited"] * 5)
        stores = accesses(self.trace, "--object", "ngx_cycle", "--kind", "write")
        self.assertIn("ngx_master_process_cycle", [functions(event)[0] for event in stores])


@on_each_backend
class RedisTest(ProgramTest):
    def test_a_background_save(self):
        server = Redis(self.folder)
        with server.running(self.recorder("server")):
            run(["redis-benchmark", "-s", server.socket, "-n", 500, "-c", 4, "-r", 1000, "-t", "set,lpush,sadd", "-q"])
            self.assertEqual(server.ask("llen", "mylist"), "500")
            digest = server.ask("debug", "digest")
            self.assertEqual(server.ask("bgsave"), "Background saving started")
            wait_until(lambda: "rdb_bgsave_in_progress:0" in server.ask("info", "persistence"), "the save")
            self.assertIn("rdb_last_bgsave_status:ok", server.ask("info", "persistence"))
        self.check_trace("Redis through a `BGSAVE`", ["server"])
        self.assertEqual(len({event["pid"] for event in accesses(self.trace, "--function", "rdbSaveBackground")}), 2)

        with server.running():
            self.assertTrue(re.fullmatch("[0-9a-f]{40}", digest))
            self.assertEqual(server.ask("debug", "digest"), digest)


@on_each_backend
class MemcachedTest(ProgramTest):
    CLIENTS = 8
    KEYS = 200

    def serve(self, wrapper=()):
        """Each client has keys of its own, so its answers do not depend on the order. All add to one counter."""
        server = Memcached(self.folder)

        def client(number):
            answers = []
            for key in (f"key-{number}-{index}" for index in range(self.KEYS)):
                answers.append(server.ask(f"set {key} 0 0 {len(key)}", key, f"append {key} 0 0 1", "!", f"get {key}",
                                          "incr total 1 noreply", f"delete {key}", f"get {key}"))
            return answers

        with server.running(wrapper), concurrent.futures.ThreadPoolExecutor(self.CLIENTS) as pool:
            self.assertEqual(server.ask("set total 0 0 1", "0"), "STORED\n")
            answers = list(pool.map(client, range(self.CLIENTS)))
            self.assertEqual(server.ask("get total").split("\n")[1].strip(), str(self.CLIENTS * self.KEYS))
        return answers

    def test_workers_share_the_hash_table(self):
        native = self.serve()
        self.assertEqual(native[0][0], "STORED\nSTORED\nVALUE key-0-0 0 8\nkey-0-0!\nEND\nDELETED\nEND\n")
        # The program is stripped, so the table is known by its size.
        options = ["--alloc", "calloc", "--alloc-size", Memcached.TABLE_BYTES]
        self.assertEqual(self.serve(self.recorder(options=options)), native)
        threads, = self.threads_by_object()
        self.assertGreaterEqual(len(threads), Memcached.THREADS)
        facts = self.check_trace("memcached, its hash table", ["calloc"])
        self.assertTrue(facts["verified"])
        # A key enters the table and leaves it, in a bucket that nearly always is otherwise empty.
        self.assertGreater(facts["kinds"]["write"], 2 * self.CLIENTS * self.KEYS)
