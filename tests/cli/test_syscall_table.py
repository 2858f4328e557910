"""The system call table against the installed kernel headers."""

import re

from support import ROOT, TestCase, run


class SyscallTable(TestCase):
    def setUp(self):
        super().setUp()
        table = (ROOT / "src/format/syscalls.def").read_text()
        self.rows = [(int(number), name) for number, name in re.findall(r"^SYSCALL\((\d+), (\w+),", table, re.M)]

    def test_every_call_in_the_kernel_headers_has_a_row(self):
        macros = run(["gcc", "-E", "-dM", "-"], input="#include <asm/unistd.h>\n").stdout
        calls = {(int(number), name) for name, number in re.findall(r"^#define __NR_(\w+) (\d+)$", macros, re.M)}
        self.assertIn((0, "read"), calls)
        self.assertEqual(sorted(calls - set(self.rows)), [], "these calls need a row in src/format/syscalls.def")

    def test_numbers_rise(self):
        numbers = [number for number, _ in self.rows]
        self.assertEqual(numbers, sorted(set(numbers)))
