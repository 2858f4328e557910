"""Probe arguments are read in each form that compilers write."""

import re

from support import TestCase, compile_subject, run

EXPECTED = ["locals(6, 3, 2, 0.25)", "floats(2.5, -7, 0.1, 2.5)", "address(fire)",
            "locals(7, 3, 3, 0.25)", "floats(5.0, -7, 0.1, 2.5)", "address(fire)"]


class Operands(TestCase):
    def fired(self, program):
        said = self.record("--probe", "test:*", program).stderr
        # An address that fits in 32 bits is shown as a number.
        return said, [re.sub(r"address\(4\d{6}\)", "address(fire)", shown)
                      for shown in re.findall(r"test:(\w+\(.*?\))", self.ichnaea("log", "--raw").stdout)]

    def test_in_a_program(self):
        for compiler, *flags in [("gcc",), ("gcc", "-O0"), ("clang",), ("gcc", "-fno-pic", "-no-pie"), ("gcc", "-fPIC"),
                                 ("gcc", "-fPIC", "-mtls-dialect=gnu2"), ("gcc", "-mno-tls-direct-seg-refs"),
                                 ("gcc", "-DSTAP_SDT_ARG_CONSTRAINT=xr")]:
            with self.subTest(compiler=compiler, flags=flags):
                said, fired = self.fired(compile_subject("probe_operands.c", *flags, compiler=compiler))
                self.assertEqual(fired, EXPECTED)
                self.assertNotIn("unreadable", said)

    def test_in_a_library(self):
        for flag in ("-ftls-model=local-dynamic", "-ftls-model=initial-exec", "-mtls-dialect=gnu2"):
            with self.subTest(flag):
                library = compile_subject("probe_operands.c", "-shared", "-fPIC", flag, name="liboperands.so")
                # The program has nothing of its own: even main is the library's.
                run(["gcc", library, "-o", "program"], cwd=self.folder)
                self.assertEqual(self.fired("./program")[1], EXPECTED)

    def test_intel_syntax_is_owned_up_to(self):
        said, fired = self.fired(compile_subject("probe_operands.c", "-masm=intel"))
        self.assertIn("-masm=intel", said)
        self.assertEqual(fired[0], f"locals({', '.join(['<unreadable>'] * 4)})")
