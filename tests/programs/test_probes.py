"""A server's probes, calls and I/O on one timeline."""

import re

from programs.servers import PostgreSQL
from support import ICHNAEA, TestCase, events, ichnaea, info, skip


class PostgreSQLTimeline(TestCase):
    def test_each_transaction_starts_writes_its_log_and_commits(self):
        server = PostgreSQL(self.folder)
        if "transaction__start" not in ichnaea("probes", server.tools / "postgres", status=None).stdout:
            skip("this PostgreSQL was built without probes")
        server.initialise()
        options = ["--probe", "postgresql:transaction__*", "--call", "CommitTransactionCommand", "--io"]
        with server.running([ICHNAEA, "record", "-o", self.trace, *options, "--"]):
            server.query("create table numbers (n int)")
            inserts = [word for n in range(20) for word in ("-c", f"insert into numbers values ({n})")]
            backend = int(server.client("psql", "-XAtq", "-c", "select pg_backend_pid()", *inserts,
                                        "-c", "begin", "-c", "rollback"))
        self.assertEqual(info(self.trace)["reasons"], [])

        found = events(self.trace, "--pid", backend)
        letters = {"postgresql:transaction__start": "S", "postgresql:transaction__commit": "C",
                   "postgresql:transaction__abort": "A", "CommitTransactionCommand": "|"}
        story = "".join("w" if event["name"] == "pwrite64" and "/pg_wal/" in event["path"]
                        else letters.get(event["name"], "") for event in found)
        self.assertTrue(re.search(r"\|C\|(S\|w?C\|){20}S\|\|\|A\|$", story) and "wC" in story, story)
        numbers = [event["args"][0] for event in found if event["name"] == "postgresql:transaction__start"]
        self.assertEqual(numbers[-22:], list(range(numbers[-22], numbers[-22] + 22)))
