"""A variable's size leaves out the red zone that AddressSanitizer puts behind it."""

import json

from support import TestCase, accesses, compile_subject, info

SIZES = {"level": 4, "letters": 33, "hidden": 6, "open_ended": 12, "unbounded": 24}
NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}


def padded(*flags):
    return compile_subject("padded.c", "-O0", "-fsanitize=address", *flags, compiler="clang")


class RedZones(TestCase):
    def sizes(self, program, *specs):
        self.record(*(word for spec in specs for word in ("-w", spec)), program, env=NO_LEAK_CHECK)
        return {each["name"]: each["size"] for each in info(self.trace)["objects"]}

    def test_watched(self):
        program = padded()
        self.assertEqual(self.sizes(program, *SIZES, "main::calls"), {**SIZES, "main::calls": 4})
        self.assertEqual([(event["object"], event.get("field")) for event in accesses(self.trace, "--kind", "write")],
                         [("level", None), ("main::calls", None), ("hidden", "[2]"), ("open_ended", "rest[2]"),
                          ("unbounded", "[2]")])
        self.assertEqual(self.sizes(program, "open_ended.rest", "leve?"), {"open_ended.rest": 8, "level": 4})

    def test_listed(self):
        for flags in (["-g0"], ["-no-pie"], ["-shared", "-fPIC"], ["-fsanitize-address-use-odr-indicator"],
                      ["-fdata-sections", "-fsanitize-address-globals-dead-stripping"]):
            with self.subTest(flags):
                listed = map(json.loads, self.ichnaea("symbols", "--json", padded(*flags)).stdout.splitlines())
                self.assertEqual({each["name"]: each["size"] for each in listed
                                  if each["name"] in SIZES or "odr_asan" in each["name"]}, SIZES)
