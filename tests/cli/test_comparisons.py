"""--break 'SPEC OP VALUE'."""

import os
import re
import signal

from support import ICHNAEA, compile_subject, events, value
from support.running import LiveTest, read_line

MOST, LEAST = 2**31 - 1, -2**31


def compared(compiler="gcc"):
    return compile_subject("compared.cc", "-O0", compiler=compiler)


class Comparisons(LiveTest):
    def stops(self, spec, compiler="gcc"):
        """The events at which the program stopped, each of which was also printed."""
        recorder = self.start(ICHNAEA, "record", "--break", spec, compared(compiler))
        printed = 0
        while line := read_line(recorder.stderr):
            printed += "BREAK" in line
            if stopped := re.search(r"kill -CONT (\d+)", line):
                os.kill(int(stopped[1]), signal.SIGCONT)
        recorder.finish()
        found = [event for event in events(self.trace) if event.get("break")]
        self.assertEqual(printed, len(found))
        return found

    def check(self, expected):
        self.assertEqual({spec: [event["decoded"][0]["new"] for event in self.stops(spec)] for spec in expected},
                         expected)

    def check_bits(self, expected, compiler="gcc"):
        self.assertEqual({spec: [value(event["new"], signed=True) for event in self.stops(spec, compiler)]
                          for spec in expected}, expected)

    def test_integers(self):
        self.check({
            "level>5": [200, MOST], "level >= 5": [5, 200, MOST], "level<0": [-2, LEAST],
            " level <= 0 ": [0, -2, LEAST], "level>=2147483647": [MOST],
            "level!=0": [5, 200, -2, MOST, LEAST], "level>-2": [0, 5, 200, MOST],
            "level<=-2147483648": [LEAST], "level != -2147483648": [0, 5, 200, -2, MOST], "count>7": [2**32 - 1],
            "count!=-1": [0, 7], "count<=0": [0], "bits.narrow<0": [-16], "bits.narrow>14": [15],
        })

    def test_pointers(self):
        self.check_bits({"cursor!=NULL": [-1], "cursor>0x1000": [-1], "cursor<4096": [0]})

    def test_floating_point(self):
        self.check({
            "ratio<0": ["-inf"], "ratio<=-0.0": ["-inf", 0, 0], "ratio>0": [0.1, "inf"], "ratio>0.1": ["inf"],
            "ratio>=0.1": [0.1, "inf"], "ratio!=0": ["-inf", 0.1, "nan", "inf"], "ratio>=inf": ["inf"],
            "ratio!=nan": ["-inf", 0, 0, 0.1, "inf"], "wide>-1": [2], "wide<2": [-1],
        })

    def test_names(self):
        for compiler in ("gcc", "clang"):
            self.check_bits({"phase<Phase::Idle": [-1], "phase>=Idle": [1, 0], "colour>GREEN": [201]}, compiler)
        self.check_bits({"level==GREEN": [200], "level=Colour::GREEN": [200], "level=-ENOENT": [-2],
                         "level<=two::SMALL": [0, -2, LEAST], "errno=ENOENT": [2]})

    def test_operators_among_brackets_arrows_and_quotes(self):
        self.check({"root->depth>0": [2], "root->depth<-1": [-2], "Pool<Pool<int>>::used>1": [9],
                    "Pool<Pool<int>>::used<9": [1], "Pool<Pool<int> >::used": [1, 9], "key<'>'": [60, 61],
                    "key>='='": [61, 62], "key!='<'": [61, 62]})

    def test_bytes_without_a_type(self):
        self.check_bits({"level/2<0": [-2, -1], "level/2>200": [-2, -1]})

    def test_what_can_never_hold_is_refused(self):
        for spec, cause in [
            ("count<0", "unsigned, so that never holds"), ("count>4294967295", "greatest"), ("count>-1", "unsigned"),
            ("level>2147483647", "greatest"), ("level>0x80000000", "signed"), ("bits.narrow>15", "greatest"),
            ("ratio<nan", "= nan"), ("ratio>inf", "never holds"), ("level=>5", "one of = == != < <= > >="),
            ("level<>5", "not a comparison"), ("level>", "expected a value"), (">5", "expected the object"),
            ("level>1 && level<5", "--break twice"), ("level=ENOENTT", "did you mean 'ENOENT'"),
            ("level=SMALL", "several enumerators"), ("phase=Lost", "Failed, Idle, Busy"), ("level>2.5", "fraction"),
        ]:
            with self.subTest(spec):
                self.assertIn(cause, self.record("--break", spec, compared(), status=125).stderr)
