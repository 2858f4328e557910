"""The recordings that the tests of report, show, diff, check, export and the viewer read."""

import json
import struct
from pathlib import Path
from typing import Any, Iterable

from .case import TestCase
from .paths import RUNTIME
from .process import run
from .subjects import compile_subject

OVERRUN = "12345678AAAA"
HOSTILE = "</script><img src=x>'); --\x1b[2J\ufffd#: ;\n"


class ReadingTest(TestCase):
    def record_subject(self, source: str, *options: object, arguments: Iterable[object] = (),
                       flags: Iterable[str] = ()) -> Path:
        """Unoptimised, so that each statement is one access at its own line."""
        program = compile_subject(source, "-O0", *flags)
        self.record(*options, "--", program, *arguments)
        return program

    def preload(self, source: str, *arguments: object) -> None:
        """Leaves an unsealed trace of an annotated subject."""
        run([compile_subject(source, "-O0"), *arguments], cwd=self.folder, env={"LD_PRELOAD": str(RUNTIME)})

    def raw_contents(self) -> bytes:
        """The unsealed trace up to its header's `end`. The file itself is huge and sparse."""
        with open(self.trace, "rb") as trace:
            end, = struct.unpack_from("<Q", trace.read(200), 192)
            trace.seek(0)
            return trace.read(end)

    def record_settings(self, *options: object, overrun: bool = False) -> None:
        self.record_subject("settings.c", "-w", "settings", *options, arguments=[OVERRUN] if overrun else [])

    def record_awkward_names(self) -> None:
        self.record_subject("awkward_names.cc", "-w", "store::total")

    def answer(self, *arguments: object, **options: Any) -> Any:
        return json.loads(self.ichnaea(*arguments, "--json", **options).stdout)

    def offenders(self, policy: str) -> list[str]:
        """The functions that break the policy."""
        found = self.answer("check", "--policy", "-", input=policy, status=None)
        self.assertEqual(found["unjudged"], [])
        return sorted({violation["function"] for violation in found["violations"]})

    def assert_terminal_safe(self, text: str) -> None:
        self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\x7f-\x9f]")
