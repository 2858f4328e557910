"""Numbers mean what they do in C when they are typed, and stay exact when they are exported."""

import contextlib
import json
import os
import re
import signal
import sqlite3

from support import ICHNAEA, TestCase, accesses, compile_subject, events, info
from support.running import LiveTest, read_line

TOP = 2**64


def numbers():
    return compile_subject("numbers.c", "-O0", "-lm")


class Typed(LiveTest):
    def stops(self, spec):
        """The values at which the program stopped."""
        recorder = self.start(ICHNAEA, "record", "--break", spec, numbers())
        while line := read_line(recorder.stderr):
            if stopped := re.search(r"kill -CONT (\d+)", line):
                os.kill(int(stopped[1]), signal.SIGCONT)
        recorder.finish()
        return [event["decoded"][0]["new"] for event in events(self.trace) if event.get("break")]

    def check(self, expected):
        self.assertEqual({spec: self.stops(spec) for spec in expected}, expected)

    def test_integers(self):
        self.check({
            "mode=0644": [0o644], "mode=644": [644], "mode=-010": [-8], "mode=0b101": [5], "mode == 0x1A4uL": [0o644],
            "mode=-2'147'483'648": [-2**31], "mode=0xfffffff8": [-8], "small=128u": [-128], "mask=-1": [TOP - 1],
            "mask=18446744073709551614ULL": [TOP - 2], "bits.high=-3": [-3, -3], "bits.low=07": [7],
            "huge=0x10000000000000001": ["01" + "00" * 7 + "01" + "00" * 7],
        })

    def test_characters(self):
        self.check({r"letter='\n'": [10], r"letter='\012'": [10], r"letter='\''": [39], r"letter='\xff'": [-1],
                    "letter=255": [-1], "letter='='": [61], r"letter='\0'": [0], "wide=U'é'": [0xe9],
                    r"wide=L'\u00e9'": [0xe9]})

    def test_floating_point(self):
        self.check({
            "energy=nan": ["nan", "nan"], "energy=-NAN": ["nan", "nan"], "single=nan": ["nan"], "energy=inf": ["inf"],
            "energy=-INFINITY": ["-inf"], "energy=0": [0, 0], "energy=-0.0": [0, 0], "single=0.1": [0.1],
            "energy=0.1": [0.1], "energy=0.1f": [0.10000000149011612], "energy=0x1.8p3": [12], "single=010": [8],
            "single=010.0": [10], "energy=5e-324": [5e-324], "wrapped=1": [1], "extended=nan": ["nan"],
            "extended=0.1L": [0.1], "extended=0.1": [0.1, 0.1], "extended=1e400": [float("inf")], "extended=1": [1],
        })

    def test_what_cannot_be_is_refused(self):
        for spec, cause in [
            ("mode=089", "octal"), ("mode=0b12", "binary"), ("mode=0x", "hex digits"), ("mode=5x", "unknown suffix"),
            ("mode=3000000000", "signed"), ("mode=0x100000000", "32 bits"), ("mask=18446744073709551616", "64 bits"),
            ("huge=0x1" + "0" * 32, "too large"), ("letter=a", "quotes from the shell"),
            ("letter='ab'", "one character"),
            (r"letter='\q'", "no such escape"), (r"letter='\400'", "no such escape"), ("mode=nan", "not an integer"),
            ("single=1e39", "range of float"), ("single=1e-50", "round to 0"), ("energy=1e999", "range of double"),
            ("energy=1e99999", "every floating-point type"), ("energy=1,5", "not a floating-point"),
            ("energy=08", "octal"), ("cells[08]", "octal"),
        ]:
            with self.subTest(spec):
                self.assertIn(cause, self.record("--break", spec, numbers(), status=125).stderr)

    def test_indices_and_sizes(self):
        for spec, size, written in [("cells[010]", 4, [8]), ("cells[0b1010u]", 4, [10]), ("cells/044", 36, [8])]:
            with self.subTest(spec):
                self.record("-w", spec, numbers())
                self.assertEqual(info(self.trace)["objects"][0]["size"], size)
                self.assertEqual([event["decoded"][0]["new"] for event in accesses(self.trace)], written)

    def test_an_index_in_a_policy(self):
        self.record("-w", "cells", numbers())
        for index, line in [("010", "cells[8]"), ("0xa", "cells[10]")]:
            (self.folder / "policy").write_text(f"write cells[{index}]: nobody\n")
            said = self.ichnaea("check", "--policy", "policy", status=1).stdout
            self.assertIn(line, said)

    def test_a_size_in_an_option(self):
        said = self.record("--alloc", "main", "--alloc-size", "9:010", numbers(), status=125).stderr
        self.assertIn("is an empty range", said)


class Exported(TestCase):
    def query(self, sql):
        self.ichnaea("export", "-o", "out.db")
        with contextlib.closing(sqlite3.connect(self.folder / "out.db")) as database:
            return database.execute(sql).fetchall()

    def test_unsigned_values_stay_exact(self):
        self.record("-w", "mask", "--call", "complement", numbers())
        stored = [TOP - 1, TOP - 2, TOP - 4, 2**63 - 1, 2**63]
        self.assertEqual(self.query("SELECT new_value FROM events WHERE old_value != new_value"),
                         [(value if value < 2**63 else str(value),) for value in stored])
        self.assertEqual(self.query("SELECT result FROM events WHERE kind = 'return'"),
                         [(str(TOP - 2),), (str(TOP - 4),)])
        exported = json.loads(self.ichnaea("export", "--format", "json", "-o", "-").stdout)
        self.assertEqual([access["fields"] for access in exported["objects"][0]["accesses"]],
                         [{"mask": value} for value in stored])
        for form in ("perfetto", "html"):
            self.assertIn(f"{TOP - 2} -> {TOP - 4}", self.ichnaea("export", "--format", form, "-o", "-").stdout)

    def test_floats_and_wide_integers(self):
        self.record("-w", "energy", "-w", "extended", "-w", "huge", numbers())
        values = [value for value, in self.query("SELECT new_value FROM events WHERE kind = 'write'")]
        self.assertEqual(list(map(repr, values[-15:])), list(map(repr, [
            "nan", "nan", "inf", "-inf", -0.0, 0.0, 0.1, 0.10000000149011612, 12.0, 5e-324,
            0.1, 0.1, "nan", "1e+400", 1.0])))
        self.assertEqual(values[-16], str(TOP + 1))
        for form in ("json", "perfetto"):
            json.loads(self.ichnaea("export", "--format", form, "-o", "-").stdout, parse_constant=self.fail)

    def test_no_folded_frame_passes_for_a_count(self):
        self.record(numbers(), "request 4000", "7", "took 2.5 ", "a;b 1 2", "two\nlines 3", "", "v2")
        lines = self.ichnaea("export", "--format", "folded", "-o", "-").stdout.split("\n")[:-1]
        self.assertEqual(sorted(line.partition(";main;")[2] for line in lines), [
            "mark 1", "mark a:b 1_2 1", "mark request_4000 1", "mark took_2.5 1", r"mark two\x0alines_3 1", "mark v2 1",
            "mark_7 1"])
