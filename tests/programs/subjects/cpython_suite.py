"""Runs one module of CPython's tests and writes each outcome to a file: `cpython_suite.py MODULE FILE [GLOB]...`.

The globs name tests and classes to leave out. CPython's own runner reports single tests only through a buffering mode
in which test_socket does not finish.
"""

import fnmatch
import importlib
import json
import sys
import unittest
from typing import Iterator, Union


def flatten(test: Union[unittest.TestCase, unittest.TestSuite]) -> Iterator[unittest.TestCase]:
    if isinstance(test, unittest.TestSuite):
        for child in test:
            yield from flatten(child)
    else:
        yield test


def main(module: str, output: str, *left_out: str) -> None:
    setattr(importlib.import_module("test.support"), "use_resources", [])  # no network, nothing huge
    cases = [case for case in flatten(unittest.defaultTestLoader.loadTestsFromName(f"test.{module}"))
             if not any(fnmatch.filter(case.id().split("."), pattern) for pattern in left_out)]
    outcomes = {case.id(): ["passed", ""] for case in cases}
    result = unittest.TextTestRunner(verbosity=2).run(unittest.TestSuite(cases))
    for outcome, tests in [("skipped", result.skipped), ("failed", result.failures + result.errors)]:
        outcomes.update({test.id().partition(" ")[0]: [outcome, detail] for test, detail in tests})
    with open(output, "w") as file:
        json.dump(outcomes, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
