"""Scores the tools that take no hint by whether they name a crash's guilty line."""

import json
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Union

from answers import Answer, Asker, ask, ask_sanitizer, ask_valgrind, slowdown_of, table_by_case
from measures import table, times
from program import BUILD, CannotRun, Program, run


@dataclass
class Score:
    named: bool  # in every try
    program_runs: int
    slowdown: float


Scores = dict[tuple[str, str], Union[Score, CannotRun]]  # by case and tool


def ask_hunt(program: Program, folder: Path) -> Answer:
    """Only its one culprit counts."""
    result = run([BUILD / "ichnaea", "hunt", "--json", "--", program.faulty], folder)
    if result.status not in (0, 1):
        raise CannotRun("hunt failed: " + " ".join(result.output.split())[-200:])
    answer = json.loads(result.output.splitlines()[-1])
    stack = answer["culprit"]["stack"] if answer["found"] else []
    lines = [frame["line"] for frame in stack if frame.get("file") == program.source.name]
    return Answer(result, set(lines[:1]), answer["runs"])


UNAIMED_TOOLS: dict[str, Asker] = {
    "hunt": ask_hunt,
    "Valgrind": ask_valgrind,
    "ASan": ask_sanitizer,
}


def score(program: Program, tool: str, tries: int, native: float) -> Score:
    answers = [ask(UNAIMED_TOOLS[tool], program) for _ in range(tries)]
    return Score(all(program.guilty_line in answer.lines for answer in answers),
                 max(answer.program_runs for answer in answers),
                 slowdown_of(answers, native))


def crash_summary_table(scores: Scores) -> str:
    def row(tool: str) -> list[object]:
        ran = [found for (_, name), found in scores.items() if name == tool and isinstance(found, Score)]
        if not ran:
            return [tool, 0, "", "", ""]
        return [tool, len(ran), sum(found.named for found in ran), max(found.program_runs for found in ran),
                times(statistics.median(found.slowdown for found in ran))]

    heads = ["tool", "crashes run", "guilty line named", "most runs", "median slowdown"]
    return table(heads, map(row, dict.fromkeys(tool for _, tool in scores)))


def crash_detail_table(scores: Scores) -> str:
    def describe(found: Score) -> str:
        return f"{'yes' if found.named else 'no'}, {times(found.slowdown)}"

    return table_by_case(scores, describe)
