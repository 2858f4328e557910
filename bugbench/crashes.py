"""Scores the tools that take no hint by whether they name a crash's guilty line."""

import json
import re
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Union

from measures import table, times
from program import BUILD, CannotRun, Program, Run, run
from tools import read_logs, under_sanitizer, under_valgrind


@dataclass
class Answer:
    run: Run
    lines: set[int]  # of the case's source, that the tool points to
    program_runs: int = 1


@dataclass
class Score:
    named: bool  # in every try
    program_runs: int
    slowdown: float


Scores = dict[tuple[str, str], Union[Score, CannotRun]]  # by case and tool


def lines_in_log(program: Program, folder: Path) -> set[int]:
    """The innermost line of the program's on each stack, whichever report it is part of."""
    stacks = re.findall(r"(?m)(?:^(?:==\d+==)? +(?:at 0x|by 0x|#\d+ ).*\n)+", read_logs(folder))
    return {int(found[1]) for stack in stacks if (found := re.search(rf"{program.source.name}:(\d+)", stack))}


def ask_hunt(program: Program, folder: Path) -> Answer:
    """Only its one culprit counts."""
    result = run([BUILD / "ichnaea", "hunt", "--json", "--", program.faulty], folder)
    if result.status not in (0, 1):
        raise CannotRun("hunt failed: " + " ".join(result.output.split())[-200:])
    answer = json.loads(result.output.splitlines()[-1])
    stack = answer["culprit"]["stack"] if answer["found"] else []
    lines = [frame["line"] for frame in stack if frame.get("file") == program.source.name]
    return Answer(result, set(lines[:1]), answer["runs"])


def ask_valgrind(program: Program, folder: Path) -> Answer:
    return Answer(under_valgrind(program, folder).run, lines_in_log(program, folder))


def ask_sanitizer(program: Program, folder: Path) -> Answer:
    return Answer(under_sanitizer(program, folder).run, lines_in_log(program, folder))


UNAIMED_TOOLS: dict[str, Callable[[Program, Path], Answer]] = {
    "hunt": ask_hunt,
    "Valgrind": ask_valgrind,
    "ASan": ask_sanitizer,
}


def score(program: Program, tool: str, tries: int, native: float) -> Score:
    answers = []
    for _ in range(tries):
        with tempfile.TemporaryDirectory(dir=program.folder) as folder:
            answers.append(UNAIMED_TOOLS[tool](program, Path(folder)))
    return Score(all(program.guilty_line in answer.lines for answer in answers),
                 max(answer.program_runs for answer in answers),
                 statistics.median(answer.run.seconds for answer in answers) / native)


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
    def cell(found: Union[Score, CannotRun]) -> str:
        if isinstance(found, CannotRun):
            return f"cannot run: {found}"
        return f"{'yes' if found.named else 'no'}, {times(found.slowdown)}"

    tools = list(dict.fromkeys(tool for _, tool in scores))
    cases = dict.fromkeys(case for case, _ in scores)
    return table(["case", *tools], ([f"`{case}`", *(cell(scores[case, tool]) for tool in tools)] for case in cases))
