"""Recording the subjects in tests/cli/subjects/races, and reading what `races` says of them."""

import json
from typing import Any, Iterable, Optional

from .case import TestCase
from .paths import SUBJECTS
from .process import Result
from .subjects import compile_subject


def line_of(source: str, text: str) -> int:
    lines = (SUBJECTS / "races" / source).read_text().splitlines()
    number, = (number for number, line in enumerate(lines, 1) if text in line)
    return number


def site_of(event: dict[str, Any]) -> dict[str, Any]:
    site: dict[str, Any] = event.get("site", event["stack"][0])
    return site


def causes(race: dict[str, Any]) -> set[str]:
    return {item["cause"] for item in race["unseen_order"]}


class RaceTest(TestCase):
    def run_subject(self, source: str, options: str, *arguments: object, flags: Iterable[str] = (),
                    compiler: Optional[str] = None) -> Result:
        program = compile_subject(f"races/{source}", *flags, compiler=compiler)
        return self.record(*options.split(), "--", program, *arguments)

    def answer(self, *options: object) -> Any:
        result = self.ichnaea("races", "--json", *options, status=None)
        answer = json.loads(result.stdout)
        self.assertEqual(result.returncode, 1 if answer["races"] else 0, result.stderr)
        return answer

    def races(self, *options: object) -> Any:
        return self.answer(*options)["races"]

    def grades(self, *options: object) -> dict[str, str]:
        """The strongest grade of each field."""
        return {".".join(filter(None, (race["object"], race.get("field")))): race["grade"]
                for race in reversed(self.races(*options))}
