"""Finds the tests of some suites, runs them side by side, and counts the outcomes."""

import argparse
import concurrent.futures
import fnmatch
import importlib.util
import multiprocessing
import os
import re
import signal
import sys
import time
import traceback
import unittest
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, Union

from .paths import BUILD, ROOT
from .process import run

TESTS = ROOT / "tests"
QUICK_SUITES = ["unit", "cli", "behaviour", "forms", "instructions", "shipping", "bench", "bugbench"]
CMOCKA_OUTCOMES = {"OK": "passed", "FAILED": "failed", "SKIPPED": "skipped"}


@dataclass
class Outcome:
    name: str
    status: str
    detail: str = ""


@dataclass
class Job:
    """Tests that run one after another in one process, because they share a fixture or a program."""
    names: list[str]
    execute: Callable[[], list[Outcome]]


def run_unit_program(name: str, program: Path) -> list[Outcome]:
    result = run([program], status=None, cwd=BUILD)
    found = dict.fromkeys(re.findall(r"^\[ +(OK|FAILED|SKIPPED) +\] (\w+)$", result.stdout, re.MULTILINE))
    outcomes = [Outcome(f"{name}.{test}", CMOCKA_OUTCOMES[word], result.stderr if word == "FAILED" else "")
                for word, test in found]
    if not outcomes or (result.returncode != 0 and all(outcome.status != "failed" for outcome in outcomes)):
        outcomes.append(Outcome(name, "failed", str(result)))
    return outcomes


def unit_jobs() -> Iterator[Job]:
    def job(source: Path) -> Job:
        name = f"unit/{source.stem}"
        return Job([name], lambda: run_unit_program(name, BUILD / "tests" / source.stem))

    return map(job, sorted((TESTS / "unit").glob("*_test.c")))


def name_of(test: unittest.TestCase) -> str:
    return test.id().replace(".", "/", 1)


def run_cases(cases: list[unittest.TestCase]) -> list[Outcome]:
    started = []

    class Tracker(unittest.TestResult):
        def startTest(self, test: unittest.TestCase) -> None:
            started.append(name_of(test))

    result = Tracker()
    unittest.TestSuite(cases).run(result)
    failures = result.failures + result.errors + result.expectedFailures
    outcomes = [Outcome(name_of(test), "failed", detail) for test, detail in failures]
    outcomes += [Outcome(name_of(test), "skipped", reason) for test, reason in result.skipped]
    reported = {outcome.name.split(" ")[0] for outcome in outcomes}  # a subtest's parameters follow a space
    return outcomes + [Outcome(name, "passed") for name in started if name not in reported]


def flatten(test: Union[unittest.TestCase, unittest.TestSuite]) -> Iterator[unittest.TestCase]:
    if isinstance(test, unittest.TestSuite):
        for child in test:
            yield from flatten(child)
    else:
        yield test


def load_cases(path: Path) -> list[unittest.TestCase]:
    spec = importlib.util.spec_from_file_location(f"{path.parent.name}.{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return list(flatten(unittest.defaultTestLoader.loadTestsFromModule(module)))


def python_jobs(path: Path, wanted: Callable[[str], bool]) -> Iterator[Job]:
    def job(cases: list[unittest.TestCase]) -> Job:
        return Job([name_of(case) for case in cases], lambda: run_cases(cases))

    try:
        cases = [case for case in load_cases(path) if wanted(name_of(case))]
    except Exception as error:
        status = "skipped" if isinstance(error, unittest.SkipTest) else "failed"
        outcome = Outcome(f"{path.parent.name}/{path.stem}", status, traceback.format_exc())
        yield Job([outcome.name], lambda: [outcome])
        return
    for kind in dict.fromkeys(map(type, cases)):
        yield job([case for case in cases if type(case) is kind])


def find_jobs(suites: list[str], patterns: list[str]) -> list[Job]:
    def wanted(name: str) -> bool:
        return not patterns or any(fnmatch.fnmatchcase(name + "$", f"*{pattern}*") for pattern in patterns)

    jobs = list(unit_jobs()) if "unit" in suites else []
    for suite in suites:
        sys.path.append(str(TESTS / suite))
        for path in sorted((TESTS / suite).glob("test_*.py")):
            jobs += python_jobs(path, wanted)
    return [job for job in jobs if any(map(wanted, job.names))]


# Workers are forked once this is filled in, so that only an index needs to reach them.
JOBS: list[Job] = []


def run_job(index: int) -> tuple[list[Outcome], float]:
    start = time.monotonic()
    try:
        outcomes = JOBS[index].execute()
    except Exception:
        outcomes = [Outcome(JOBS[index].names[0], "failed", traceback.format_exc())]
    return outcomes, time.monotonic() - start


def report(outcomes: list[Outcome], seconds: float, verbose: bool) -> None:
    for outcome in outcomes:
        if outcome.status == "failed":
            print(f"FAIL {outcome.name}\n    " + outcome.detail.rstrip().replace("\n", "\n    "))
        elif verbose:
            print(f"{outcome.status[:4]} {outcome.name} {outcome.detail}".rstrip())
    if verbose and outcomes:
        print(f"time {seconds:.1f} s {outcomes[0].name.rpartition('.')[0]}")
    sys.stdout.flush()


def parse_shard(text: str) -> slice:
    number, count = map(int, text.split("/"))
    if not 1 <= number <= count:
        raise ValueError(text)
    return slice(number - 1, None, count)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/run", description="Runs the tests against an existing build.")
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help="run only tests with this in their name")
    parser.add_argument("-s", "--suite", action="append", help=f"a folder in tests/; else {', '.join(QUICK_SUITES)}")
    parser.add_argument("-j", "--jobs", type=int, default=min(4, len(os.sched_getaffinity(0))))
    parser.add_argument("--shard", type=parse_shard, default=slice(None), metavar="K/N", help="run the Kth of N shares")
    parser.add_argument("-l", "--list", action="store_true", help="only print the names")
    parser.add_argument("-v", "--verbose", action="store_true", help="print every outcome, and times")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    # A shell starts background jobs with these ignored, which the programs under test would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    JOBS.extend(find_jobs(arguments.suite or QUICK_SUITES, arguments.patterns))
    if not JOBS:
        print("tests/run: no test matches; --list shows the names", file=sys.stderr)
        return 2
    JOBS[:] = JOBS[arguments.shard]
    if arguments.list:
        print("\n".join(name for job in JOBS for name in job.names))
        return 0

    outcomes: list[Outcome] = []
    with concurrent.futures.ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("fork")) as pool:
        for results, seconds in pool.map(run_job, range(len(JOBS))):
            report(results, seconds, arguments.verbose)
            outcomes += results
    for reason, count in Counter(outcome.detail for outcome in outcomes if outcome.status == "skipped").items():
        print(f"skipped ({count}): {reason}")
    counts = Counter(outcome.status for outcome in outcomes)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0
