import csv
import gzip
import io
import json
import os
import re
import shutil
import socket

from support.recordings import ReadingTest
from support import ROOT, RUNTIME, SUBJECTS, compile_subject, events, info, run

RELEASE = ROOT / "tests/shipping/releases/0.1.0"
# Each is one that a spreadsheet would compute, convert or misplace.
RISKY = [b"=1+1", b"+1", b"-1", b"@SUM(A1)", b"\t=1", b"\r=1", b" =1", b"007", b"1e5", b"1/2", b"2024-01-02", b"12:30",
         b"50%", b"$5", b"(5)", b".5", b"TRUE", b"false", b"SEPT2", b"May 5", b"#N/A", b"'quoted", b'"a", b',
         "＝1".encode(), "€5".encode(), b"\\x41", b"\xff\xfe"]
HARMLESS = [b"set_name", b"crc32", b"mark 1", b"*current", b"(anonymous namespace)::f", "été 日本".encode(), b"a,b",
            b'say "hi"', b"two\nlines\tand a tab", b"C:\\dir"]
ESCAPED = {b"caf\xe9": "caf\\xe9", b"a\x1b[2J\r": "a\\x1b[2J\\x0d", b"a\\x41": "a\\x5cx41", b"a;=1": "a;\\x3d1",
           b"a\n@b": "a\n\\x40b"}


def exact_text(cell):
    """As docs/many-traces.md says to decode it."""
    return re.sub(rb"\\x([0-9a-f]{2})", lambda found: bytes([int(found[1], 16)]), cell.removeprefix("'").encode())


def site_of(function):
    lines = (SUBJECTS / "campaign.c").read_text().splitlines()
    line, = (number for number, text in enumerate(lines, 1) if text.endswith(f"/* {function} */"))
    return f"{function} campaign.c:{line}"


class Csv(ReadingTest):
    def rows(self, *options):
        header, *rows = csv.reader(io.StringIO(self.ichnaea("export", "-f", "csv", "-o", "-", *options).stdout))
        self.assertEqual({len(row) for row in rows}, {len(header)})
        return [dict(zip(header, row)) for row in rows]

    def cells(self, columns, *options):
        return [tuple(row[column] for column in columns.split()) for row in self.rows(*options)]

    def constant(self, columns, *options):
        only, = set(self.cells(columns, *options))
        return only

    def campaign(self, *arguments, program=None, status=0):
        self.record("-w", "state", "--", program or compile_subject("campaign.c"), *arguments, status=status)

    def test_a_row_for_each_event(self):
        self.record_subject("journal.c", "--io", "--call", "main", "-w", "record", arguments=["file"])
        logged, rows = events(self.trace), self.rows()
        self.assertEqual(len(rows), len(logged))
        self.assertLessEqual({"watch", "read", "syscall", "call", "return"}, {row["kind"] for row in rows})
        for row, event in zip(rows, logged):
            keys = ["seq", "time_ns", "pid", "tid", "kind", "object", "via", "name"]
            keys += ["address", "offset", "size"] if "name" not in event else []
            self.assertEqual([row[key] for key in keys], [str(event.get(key, "")) for key in keys])
            self.assertEqual(row["new_bytes"].strip("<>"), event.get("new", event.get("value", "")))
            self.assertEqual(event, {**event, **json.loads(row["detail"] or "{}")})
        self.assertIn("path", json.loads(next(row["detail"] for row in rows if row["name"] == "fsync")))

    def test_typed_values_and_places(self):
        self.record_settings(overrun=True)
        self.assertEqual(self.cells("field old_value new_value", "--function", "load", "--kind", "write"),
                         [("timeout", "5", "30"), ("mode", "IDLE", "RUNNING"), ("ratio", "0", "-2.5"),
                          ("level", "0", "5")])
        self.assertEqual(self.cells("new_value new_bytes", "--function", "set_name", "--field", "timeout"),
                         [(str(value), "<41>") for value in (0x41, 0x4141, 0x414141, 0x41414141)])
        row = self.rows("--function", "load")[0]
        self.assertEqual([row[key] for key in ("program", "function", "file", "module", "count")],
                         ["settings", "load", "settings.c", "settings", "1"])
        self.assertEqual(row["site"], f"load settings.c:{row['line']}")
        self.assertTrue(row["stack"].startswith("load < main < "), row["stack"])

    def test_counts(self):
        self.record_settings("--count")
        rows = self.cells("function seq count", "--kind", "write")
        self.assertEqual(sum(int(count) for _, _, count in rows), 26)
        self.assertIn(("raise_limit", "", "10"), rows)

    def test_numbers_stay_numbers_unless_they_would_be_rounded(self):
        self.campaign("n")
        text = self.ichnaea("export", "-f", "csv", "-o", "-", "--function", "store_numbers").stdout
        column = text.split(",").index("new_value")
        self.assertEqual([line.split(",")[column] for line in text.splitlines()[1:]],
                         ['"\'18446744073709551615"', "999999999999999", "-1", '"\'-9223372036854775808"', "-2.5e-07",
                          '"\'-inf"'])

    def test_text_stays_text_and_can_be_read_back(self):
        texts = [*RISKY, *HARMLESS, *ESCAPED]
        self.campaign("c", *map(os.fsdecode, texts))
        self.ichnaea("export", "--kind", "mark", "-o", "out.csv")
        contents = (self.folder / "out.csv").read_bytes().decode()
        self.assertTrue(contents.startswith("\ufeffrun,"))
        names = [row["name"] for row in csv.DictReader(io.StringIO(contents))]
        self.assertEqual(list(map(exact_text, names)), texts)
        self.assertEqual([name[0] for name in names[:len(RISKY)]], ["'"] * len(RISKY))
        self.assertEqual(names[len(RISKY):], [*map(bytes.decode, HARMLESS), *ESCAPED.values()])
        self.assertIn(("'=1+1",), self.cells("new_value", "--function", "copy_name"))

    def test_the_run_id_belongs_to_the_recording(self):
        def ids_raw_and_sealed():
            before = self.constant("run host")
            self.assertFalse(info(self.trace)["sealed"])
            self.ichnaea("seal")
            self.assertEqual(self.constant("run host", "--kind", "write"), before)
            return before

        found = []
        for _ in range(2):
            self.campaign()
            found.append(self.constant("run host"))
            self.assertEqual(found[-1], (info(self.trace)["run"], socket.gethostname()))
            self.trace.unlink()
            self.preload(RELEASE / "annotated.c")
            found.append(ids_raw_and_sealed())
            self.assertEqual(found[-1][1], socket.gethostname())
        self.trace.write_bytes(gzip.decompress((RELEASE / "annotated.raw.gz").read_bytes()))
        found += [ids_raw_and_sealed(), self.constant("run host", "-i", RELEASE / "counted.sealed")]
        self.assertEqual([host for _, host in found[-2:]], ["", ""])
        self.assertEqual(len({run_id for run_id, _ in found}), len(found))
        for run_id, _ in found:
            self.assertRegex(run_id, r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")

    def test_how_the_run_ended(self):
        for steps, status, expected in [("f0", 0, ("passed", "exit 0")), ("3", 3, ("failed", "exit 3")),
                                        ("A", None, ("failed", "SIGABRT")), ("K", None, ("failed", "SIGKILL"))]:
            self.campaign(steps, status=status)
            self.assertEqual(self.constant("outcome ending"), expected)
        self.record("-w", "state", "--", "sh", "-c", 'exec "$0" f4', compile_subject("campaign.c"), status=4)
        self.assertEqual(self.constant("outcome ending"), ("failed", "exit 4"))
        self.assertEqual([each.get("exit_status") for each in info(self.trace)["processes"]], [None, 4, 9])
        self.trace.unlink()
        run([compile_subject("campaign.c"), "5", "mark"], cwd=self.folder, env={"LD_PRELOAD": str(RUNTIME)}, status=5)
        self.assertEqual(self.constant("outcome ending"), ("failed", "exit 5"))
        self.assertEqual(self.constant("outcome ending", "-i", RELEASE / "crashed.sealed"), ("failed", "SIGSEGV"))
        self.assertEqual(self.constant("outcome ending", "-i", RELEASE / "annotated.sealed"), ("unknown", "unknown"))

    def test_every_row_says_whether_the_trace_is_complete(self):
        self.campaign()
        self.assertEqual(self.constant("complete"), ("1",))
        self.record_subject("busy.c", "-w", "queue", "--ring", "64K", arguments=[3000])
        self.assertEqual(self.constant("complete"), ("0",))
        self.assertIn("incomplete", self.ichnaea("export", "-o", "out.csv").stderr)

    def sites(self, program):
        self.campaign("lcrg", "a name of more than thirty-two bytes", program=program)
        return list(dict.fromkeys(site for site, in self.cells("site", "--kind", "write")))

    def test_sites_survive_moving_and_rebuilding(self):
        """`set_limit` is inlined twice, `copy_name` writes through memcpy, and `read_name` through the kernel."""
        moved = shutil.copy(compile_subject("campaign.c"), self.folder / "renamed")
        sites = self.sites(moved)
        self.assertEqual([*sites[:2], *sites[3:]],
                         [*map(site_of, ["set_limit", "copy_name", "read_name"]), "[generated code]"])
        self.assertEqual(self.sites(compile_subject("campaign.c", "-O0", "-no-pie")), sites)

    def stripped(self, build_id, name):
        program = compile_subject("campaign.c", f"-Wl,--build-id={build_id}")
        (self.folder / name).parent.mkdir(exist_ok=True)
        run(["objcopy", "--strip-all", "--keep-symbol=state", program, self.folder / name])
        return self.folder / name

    def test_sites_of_a_stripped_program_survive_moving(self):
        for build_id, other_name, module in [("0x0123456789abcdef0123", "b/renamed", "build-id:0123456789abcdef"),
                                             ("none", "b/tool", "tool")]:
            sites = self.sites(self.stripped(build_id, "a/tool"))
            self.assertEqual(self.sites(self.stripped(build_id, other_name)), sites)
            self.assertEqual([site.partition("+0x")[0] for site in sites], [module] * 5 + ["[generated code]"])
