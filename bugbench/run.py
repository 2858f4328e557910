#!/usr/bin/env python3
"""Measures how much of each fault's cause each tool shows, and prints the tables of docs/bugbench.md."""

import argparse
import sys
import tempfile
from pathlib import Path

from cases import CASES
from measures import Measures, Results, detail_table, measure, native_seconds, summary_table
from program import CannotRun, Program
from tools import TOOLS


def parse_arguments() -> argparse.Namespace:
    names = [case.name for case in CASES]
    parser = argparse.ArgumentParser(prog="bugbench/run.py", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", default=names, help=f"any of {', '.join(names)}")
    parser.add_argument("-t", "--tool", action="append", choices=TOOLS, help="only this tool; repeatable")
    parser.add_argument("-r", "--runs", type=int, default=3, help="runs under each tool (3)")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(names):
        parser.error(f"there is no case {min(unknown)}; the cases are {', '.join(names)}")
    if arguments.runs < 1:
        parser.error("--runs takes a number from 1 up")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    results: Results = {}
    for case in (case for case in CASES if case.name in arguments.cases):
        with tempfile.TemporaryDirectory(prefix="bugbench-") as folder:
            program = Program(case, Path(folder))
            native = native_seconds(program, 5)
            print(f"{case.name}: {native * 1000:.0f} ms natively", file=sys.stderr)
            for tool in arguments.tool or TOOLS:
                try:
                    results[case.name, tool] = measure(program, tool, arguments.runs, native)
                except CannotRun as reason:
                    results[case.name, tool] = reason
    print(summary_table(results), detail_table(results), sep="\n", end="")
    ours = [found for (_, tool), found in results.items() if tool == "Ichnaea"]
    return 0 if all(isinstance(found, Measures) and found.answered for found in ours) else 1


if __name__ == "__main__":
    sys.exit(main())
