"""Scores the race detectors by whether they name a race's store, and are silent once it is fixed."""

import json
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Union

from crashes import lines_in_log
from measures import table, times
from program import BUILD, CannotRun, Program, Run, run
from tools import under_sanitizer, under_valgrind


@dataclass
class Report:
    run: Run
    lines: set[int]  # of the case's source, that the tool points to
    is_proof: bool = False


@dataclass
class RaceScore:
    named: bool  # these three hold for every try
    proved: bool
    silent: bool
    slowdown: float


RaceScores = dict[tuple[str, str], Union[RaceScore, CannotRun]]  # by case and tool


def ask_races(program: Program, folder: Path) -> Report:
    command = BUILD / "ichnaea"
    result = run([command, "record", "--quiet", "--locks", "--stall", "-w", program.case.shared, "--", program.faulty],
                 folder)
    answer = run([command, "races", "--json"], folder)
    if answer.status not in (0, 1):
        raise CannotRun("races failed: " + " ".join((result.output + answer.output).split())[-200:])
    result.seconds += answer.seconds
    races = json.loads(answer.output.splitlines()[-1])["races"]
    return Report(result, {race[key].get("site", race[key]["stack"][0]).get("line", 0)
                           for race in races for key in ("first", "second")},
                  any(race["grade"] == "collided" for race in races))


def ask_helgrind(program: Program, folder: Path) -> Report:
    return Report(under_valgrind(program, folder).run, lines_in_log(program, folder))


def ask_sanitizer(program: Program, folder: Path) -> Report:
    return Report(under_sanitizer(program, folder).run, lines_in_log(program, folder))


RACE_TOOLS: dict[str, Callable[[Program, Path], Report]] = {
    "races": ask_races,
    "Helgrind": ask_helgrind,
    "ThreadSanitizer": ask_sanitizer,
}


def score_race(program: Program, tool: str, tries: int, native: float) -> RaceScore:
    def ask(form: Program) -> Report:
        with tempfile.TemporaryDirectory(dir=program.folder) as folder:
            return RACE_TOOLS[tool](form, Path(folder))

    faulty = [ask(program) for _ in range(tries)]
    return RaceScore(all(program.line_of(program.case.racing) in report.lines for report in faulty),
                     all(report.is_proof for report in faulty),
                     not any(ask(program.fixed()).lines for _ in range(tries)),
                     statistics.median(report.run.seconds for report in faulty) / native)


def race_table(scores: RaceScores) -> str:
    def cell(found: Union[RaceScore, CannotRun]) -> str:
        if isinstance(found, CannotRun):
            return f"cannot run: {found}"
        outcome = "missed" if not found.named else "proved" if found.proved else "named"
        return f"{outcome}, {times(found.slowdown)}{'' if found.silent else '; false alarm'}"

    tools = list(dict.fromkeys(tool for _, tool in scores))
    cases = dict.fromkeys(case for case, _ in scores)
    return table(["case", *tools], ([f"`{case}`", *(cell(scores[case, tool]) for tool in tools)] for case in cases))
