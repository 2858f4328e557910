"""Traces name their architecture, and one of another is refused."""

import ctypes
import re
import struct

from support import ROOT, info
from support.recordings import ReadingTest

X86_64, AARCH64 = 62, 183
RAW_OFFSET = 36
SUMMARY_OFFSET = 48  # behind the preamble and the checksum's section
KINDS_COLUMN = 13  # how many counts of events follow
ROOM = 4096
READERS = [["info"], ["log"], ["report"], ["show", "settings"], ["export", "--format", "folded", "-o", "-"]]


def through_zstd(function, data, *more):
    output = ctypes.create_string_buffer(ROOM)
    size = getattr(ctypes.CDLL("libzstd.so.1"), function)(output, ROOM, data, len(data), *more)
    return output.raw[:size]


class Architecture(ReadingTest):
    def assert_refused(self, commands):
        before = self.trace.read_bytes()
        for command in commands:
            self.assertIn(f"another architecture (ELF machine {AARCH64})", self.ichnaea(*command, status=2).stderr)
        self.assertEqual(self.trace.read_bytes(), before)

    def test_a_sealed_trace(self):
        self.record_settings()
        self.assertEqual(info(self.trace)["architecture"], "x86-64")
        self.assertIn("on x86-64", self.ichnaea("info").stdout)
        whole = self.trace.read_bytes()
        kind, rows, size = struct.unpack_from("<IIQ", whole, SUMMARY_OFFSET)
        start = SUMMARY_OFFSET + 16
        table = through_zstd("ZSTD_decompress", whole[start:start + size])
        length, *columns = re.findall(rb"[\x80-\xff]*[\x00-\x7f]", table)
        column = KINDS_COLUMN + columns[KINDS_COLUMN][0] + 1
        self.assertEqual((kind, columns[column]), (1, bytes([X86_64])))
        columns[column] = bytes([AARCH64, 1])  # as LEB128
        changed = through_zstd("ZSTD_compress", bytes([length[0] + 1]) + b"".join(columns), 1)
        self.trace.write_bytes(whole[:SUMMARY_OFFSET] + struct.pack("<IIQ", kind, rows, len(changed)) + changed +
                               whole[start + size:])
        self.assert_refused(READERS)

    def test_a_raw_trace(self):
        self.preload(ROOT / "tests/shipping/releases/0.1.0/annotated.c")
        with open(self.trace, "r+b") as file:
            file.seek(RAW_OFFSET)
            self.assertEqual(file.read(4), struct.pack("<I", X86_64))
            file.seek(RAW_OFFSET)
            file.write(struct.pack("<I", AARCH64))
        self.assert_refused([*READERS, ["seal"]])

    def test_a_trace_that_names_none_is_of_x86_64(self):
        for trace in (ROOT / "tests/shipping/releases").glob("*/annotated.sealed"):
            self.assertEqual(info(trace)["architecture"], "x86-64")
