import contextlib
import json
import re
import resource
import sqlite3

from support.recordings import HOSTILE, ReadingTest
from support import ROOT, accesses, events

FORMATS = ("csv", "json", "jsonl", "perfetto", "sqlite", "folded", "html")


class Export(ReadingTest):
    def export(self, form, *filters):
        path = self.folder / f"out.{form}"
        self.ichnaea("export", "--format", form, "-o", path, *filters)
        self.assertEqual(path.stat().st_mode & 0o777, 0o600)
        return path

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.folder / "out.sqlite")) as database:
            return database.execute(sql).fetchall()

    def test_json_groups_by_object(self):
        self.record_settings("-w", "ticks")
        objects = {each["name"]: each for each in json.loads(self.export("json").read_text())["objects"]}
        self.assertEqual((objects["settings"]["type"], objects["settings"]["size"]), ("struct settings", 40))
        for name, exported in objects.items():
            logged = accesses(self.trace, "--object", name)
            self.assertEqual([access["access_counter"] for access in exported["accesses"]],
                             list(range(1, len(logged) + 1)))
            for access, event in zip(exported["accesses"], logged):
                self.assertEqual(access, {**access, **event, "is_read": event["kind"] == "read"})
        first = objects["settings"]["accesses"][0]
        self.assertEqual((first["old_fields"], first["fields"]), ({"timeout": 5}, {"timeout": 30}))

    def test_jsonl_is_the_log(self):
        self.record_settings()
        lines = self.export("jsonl", "--changes").read_text().splitlines()
        self.assertEqual([json.loads(line) for line in lines], events(self.trace, "--changes"))

    def test_perfetto_has_tracks_counters_and_slices(self):
        self.record_settings()
        records = json.loads(self.export("perfetto").read_text())["traceEvents"]
        self.assertEqual([each["args"]["value"] for each in records if each["name"] == "settings.limits[1].max"],
                         list(range(11)))
        self.assertEqual([each["ts"] for each in records if each["ph"] == "i"],
                         [event["time_ns"] / 1000 for event in events(self.trace)])
        self.assertEqual(sum(each["name"] == "thread_name" for each in records), 1)
        self.record_subject("journal.c", "--io", arguments=["file"])
        records = json.loads(self.export("perfetto").read_text())["traceEvents"]
        self.assertEqual([each["ph"] for each in records if each["name"] == "fsync"], ["X", "X"])

    def test_sqlite(self):
        self.record_settings()
        self.export("sqlite")
        self.assertEqual(self.query("SELECT seq, kind, time_ns, old, new, value FROM events"),
                         [tuple(map(event.get, ("seq", "kind", "time_ns", "old", "new", "value")))
                          for event in events(self.trace)])
        self.assertEqual(
            self.query("SELECT field, old_value, new_value FROM events WHERE function = 'load' AND kind = 'write'"),
            [("timeout", 5, 30), ("mode", "IDLE", "RUNNING"), ("ratio", 0, -2.5), ("level", 0, 5)])
        self.assertEqual(self.query("SELECT frames.function FROM events JOIN frames USING (stack) "
                                    "WHERE field = 'mode' AND depth < 2 ORDER BY depth"), [("load",), ("main",)])

    def test_the_guide_s_queries_have_answers(self):
        self.record_subject("journal.c", "--io", "-w", "record", arguments=["file"])
        io_trace = self.trace.rename(self.folder / "io.trace")
        self.record_settings()
        queries = re.findall(r"^SELECT.*?;", (ROOT / "docs/reading.md").read_text(), re.MULTILINE | re.DOTALL)
        self.assertTrue(queries)
        for sql in queries:
            self.export("sqlite", "-i", io_trace if "syscall" in sql else self.trace)
            self.assertTrue(self.query(sql.replace("'config'", "'settings'")), sql)

    def test_folded(self):
        self.record_settings()
        text = self.export("folded").read_text()
        self.assertIn(";main;raise_limit;write settings.limits[1].max 10\n", text)
        self.assertEqual(sum(int(line.rpartition(" ")[2]) for line in text.splitlines()), len(accesses(self.trace)))

    def test_counts_are_exported(self):
        self.record_settings("--count")
        exported, = json.loads(self.export("json").read_text())["objects"]
        self.assertEqual(sum(count["writes"] for count in exported["counts"]), 26)
        self.export("sqlite")
        self.assertEqual(self.query("SELECT sum(writes) FROM counts"), [(26,)])

    def test_names_stay_text(self):
        self.record_awkward_names()
        paths = {form: self.export(form) for form in FORMATS}
        self.assertEqual(self.query("SELECT name FROM events WHERE kind = 'mark'"), [(HOSTILE,)])
        self.assertEqual(json.loads(paths["json"].read_text())["events"][0]["name"], HOSTILE)
        self.assertIn(HOSTILE, [each["name"] for each in json.loads(paths["perfetto"].read_text())["traceEvents"]])
        self.assertNotIn("<img", paths["html"].read_text())
        for form in set(FORMATS) - {"sqlite"}:
            self.assert_terminal_safe(paths[form].read_text())

    def test_never_overwrites_the_trace(self):
        self.record_settings()
        before = self.trace.read_bytes()
        (self.folder / "link").symlink_to(self.trace)
        for name in ("./ichnaea.trace", "link"):
            self.assertIn("is the trace", self.ichnaea("export", "--format", "json", "-o", name, status=2).stderr)
        self.assertEqual(self.trace.read_bytes(), before)

    def test_a_failed_export_keeps_the_old_file(self):
        self.record_settings()
        (self.folder / "out").write_text("old")
        for form in FORMATS:
            self.ichnaea("export", "--format", form, "-o", "out", status=2,
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertEqual((self.folder / "out").read_text(), "old")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"ichnaea.trace", "out"})

    def test_the_extension_chooses_the_format(self):
        self.record_settings()
        for form, names in {"sqlite": "a.sqlite a.sqlite3 a.db a.db3 A.DB", "html": "a.html a.htm a.HTML",
                            "jsonl": "a.jsonl a.ndjson", "csv": "a.csv a.json.CSV", "json": "a.perfetto.json",
                            "folded": "a.folded a.collapsed", "perfetto": "a.perfetto"}.items():
            expected = self.export(form).read_bytes()
            for name in names.split():
                self.ichnaea("export", "-o", name)
                self.assertTrue((self.folder / name).read_bytes() == expected, name)
        self.ichnaea("export", "--format", "JSONL", "-o", "b.csv")
        self.assertEqual((self.folder / "b.csv").read_text(), (self.folder / "a.jsonl").read_text())
        (self.folder / "d.csv").mkdir()
        for name in ("a.xlsx", "a.csv.gz", "csv", "d.csv/a", "-"):
            self.assertIn(f"'{name}' does not say which format", self.ichnaea("export", "-o", name, status=2).stderr)
            self.assertFalse((self.folder / name).exists())

    def test_sqlite_has_the_whole_of_a_value_that_is_written_in_part(self):
        self.record_settings(overrun=True)
        self.export("sqlite")
        self.assertEqual(self.query("SELECT new_value FROM events WHERE function = 'set_name' AND field = 'timeout'"),
                         [(0x41,), (0x4141,), (0x414141,), (0x41414141,)])

    def test_bad_options(self):
        self.record_settings()
        for options, cause in [(["--format", "xml", "-o", "x"], "perfetto"), (["--format", "json"], "-o FILE"),
                               (["-o", "no/such.json"], "no/such.json"), (["--format", "sqlite", "-o", "-"], "pipe")]:
            self.assertIn(cause, self.ichnaea("export", *options, status=2).stderr)
