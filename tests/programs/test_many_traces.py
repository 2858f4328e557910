"""The commands of docs/many-traces.md, run as they stand against a ClickHouse server."""

import os
import re
import shutil

from programs.servers import ClickHouse
from support import ICHNAEA, ROOT, TestCase, compile_subject, info, run

# The subject takes its steps from the input's name: `x` makes the bad write, and the last step is how it ends.
INPUTS = ["0", "lr0", "nf0", "xA", "lrxA", "nx3"]
LABELS = [b"=1+1", b"'007", b'"a", b;=c', b"two\nlines\t\r", b"\\x41 100%41 a+b \\N", b"\xff\x1b", "été".encode()]


class ManyTraces(TestCase):
    def test_the_page_finds_the_writer_of_the_failing_runs(self):
        server = ClickHouse(self.folder / "server")
        page = (ROOT / "docs/many-traces.md").read_text()
        record, load, *questions, decode = re.findall(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", page, re.DOTALL)
        shutil.copy(compile_subject("campaign.c"), self.folder / "parser")
        (self.folder / "corpus").mkdir()
        for name in INPUTS:
            (self.folder / "corpus" / name).touch()

        def shell(script):
            path = f"{server.commands}:{ICHNAEA.parent}:{os.environ['PATH']}"
            return run(["bash", "-e", "-o", "pipefail", "-c", script], cwd=self.folder, env={"PATH": path}).stdout

        with server.running():
            shell(record[0])
            shell(load[0])
            self.assertEqual(len(questions), 2)
            for script, printed in questions:
                self.assertEqual(shell(script), printed)

            traces = [info(trace) for trace in (self.folder / "traces").iterdir()]
            self.assertEqual(server.query("SELECT run, host, count() FROM events GROUP BY run, host ORDER BY run"),
                             sorted([each["run"], each["host"], str(each["events"])] for each in traces))
            self.assertEqual(server.query("SELECT DISTINCT field, new_value FROM events WHERE function = 'corrupt'"),
                             [["limit", "-1"]])

            self.record("-w", "state", "--", "./parser", "0", *map(os.fsdecode, LABELS))
            self.ichnaea("export", "-o", "marks.csv")
            header = (self.folder / "marks.csv").read_text(encoding="utf-8-sig").partition("\n")[0]
            self.assertEqual([column[0] for column in server.query("DESCRIBE events")], header.split(","))
            shell("clickhouse-client --query 'INSERT INTO events FORMAT CSVWithNames' < marks.csv")
            shell(f"exec > labels\n{decode[0]}")
            self.assertEqual((self.folder / "labels").read_bytes(), b"".join(label + b"\n" for label in LABELS))
