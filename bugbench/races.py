"""Scores the race detectors by whether they name a race's store, and are silent once it is fixed."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Union

from answers import Answer, Asker, ask, ask_sanitizer, ask_valgrind, slowdown_of, table_by_case
from measures import times
from program import BUILD, CannotRun, Program, run


@dataclass
class RaceScore:
    named: bool  # these three hold for every try
    proved: bool
    silent: bool
    slowdown: float


RaceScores = dict[tuple[str, str], Union[RaceScore, CannotRun]]  # by case and tool


def ask_races(program: Program, folder: Path) -> Answer:
    command = BUILD / "ichnaea"
    result = run([command, "record", "--quiet", "--locks", "--stall", "-w", program.case.shared, "--", program.faulty],
                 folder)
    answer = run([command, "races", "--json"], folder)
    if answer.status not in (0, 1):
        raise CannotRun("races failed: " + " ".join((result.output + answer.output).split())[-200:])
    result.seconds += answer.seconds
    races = json.loads(answer.output.splitlines()[-1])["races"]
    return Answer(result, {race[key].get("site", race[key]["stack"][0]).get("line", 0)
                           for race in races for key in ("first", "second")},
                  is_proof=any(race["grade"] == "collided" for race in races))


RACE_TOOLS: dict[str, Asker] = {
    "races": ask_races,
    "Helgrind": ask_valgrind,
    "ThreadSanitizer": ask_sanitizer,
}


def score_race(program: Program, tool: str, tries: int, native: float) -> RaceScore:
    faulty = [ask(RACE_TOOLS[tool], program) for _ in range(tries)]
    return RaceScore(all(program.line_of(program.case.racing) in answer.lines for answer in faulty),
                     all(answer.is_proof for answer in faulty),
                     not any(ask(RACE_TOOLS[tool], program.fixed()).lines for _ in range(tries)),
                     slowdown_of(faulty, native))


def race_table(scores: RaceScores) -> str:
    def describe(found: RaceScore) -> str:
        outcome = "missed" if not found.named else "proved" if found.proved else "named"
        return f"{outcome}, {times(found.slowdown)}{'' if found.silent else '; false alarm'}"

    return table_by_case(scores, describe)
