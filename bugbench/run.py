#!/usr/bin/env python3
"""Measures how much of each fault's cause each tool shows, and prints the tables of docs/bugbench.md."""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Iterable, Optional

from cases import CASES
from crashes import UNAIMED_TOOLS, Score, Scores, crash_detail_table, crash_summary_table, score
from measures import Measures, Results, detail_table, measure, native_seconds, summary_table
from program import CannotRun, Program
from races import RACE_TOOLS, RaceScore, RaceScores, race_table, score_race
from tools import TOOLS


def parse_arguments() -> argparse.Namespace:
    names = [case.name for case in CASES]
    parser = argparse.ArgumentParser(prog="bugbench/run.py", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", default=names, help=f"any of {', '.join(names)}")
    parser.add_argument("-t", "--tool", action="append", choices=[*(TOOLS | UNAIMED_TOOLS), *RACE_TOOLS],
                        help="only this tool; repeatable")
    parser.add_argument("-r", "--runs", type=int, default=3, help="runs under each tool (3)")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(names):
        parser.error(f"there is no case {min(unknown)}; the cases are {', '.join(names)}")
    if arguments.runs < 1:
        parser.error("--runs takes a number from 1 up")
    return arguments


def chosen(tools: Iterable[str], wanted: Optional[list[str]]) -> list[str]:
    return [tool for tool in tools if wanted is None or tool in wanted]


def main() -> int:
    arguments = parse_arguments()
    results: Results = {}
    scores: Scores = {}
    races: RaceScores = {}
    for case in (case for case in CASES if case.name in arguments.cases):
        with tempfile.TemporaryDirectory(prefix="bugbench-") as folder:
            program = Program(case, Path(folder))
            native = native_seconds(program, 5)
            print(f"{case.name}: {native * 1000:.0f} ms natively", file=sys.stderr)
            for tool in chosen(TOOLS, arguments.tool) if case.record else ():
                try:
                    results[case.name, tool] = measure(program, tool, arguments.runs, native)
                except CannotRun as reason:
                    results[case.name, tool] = reason
            for tool in chosen(UNAIMED_TOOLS, arguments.tool) if case.guilty else ():
                try:
                    scores[case.name, tool] = score(program, tool, arguments.runs, native)
                except CannotRun as reason:
                    scores[case.name, tool] = reason
            for tool in chosen(RACE_TOOLS, arguments.tool) if case.racing else ():
                try:
                    races[case.name, tool] = score_race(program, tool, arguments.runs, native)
                except CannotRun as reason:
                    races[case.name, tool] = reason
    tables = [crash_summary_table(scores), crash_detail_table(scores)] if scores else []
    tables += [race_table(races)] if races else []
    tables += [summary_table(results), detail_table(results)] if results else []
    if not tables:
        print("none of these tools is for these cases: hunt needs a crash, a race detector a race, and an aimed tool "
              "an aim", file=sys.stderr)
        return 2
    print(*tables, sep="\n", end="")
    aimed = all(isinstance(found, Measures) and found.answered
                for (_, tool), found in results.items() if tool == "Ichnaea")
    hunted = all(isinstance(found, Score) and found.named for (_, tool), found in scores.items() if tool == "hunt")
    raced = all(isinstance(found, RaceScore) and found.named and found.silent
                for (_, tool), found in races.items() if tool == "races")
    return 0 if aimed and hunted and raced else 1


if __name__ == "__main__":
    sys.exit(main())
