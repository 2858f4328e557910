"""Builds a case's program, runs commands on it, and knows its functions."""

import os
import re
import resource
import signal
import subprocess
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Optional, Sequence

from cases import Case

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("ICHNAEA_BUILD", ROOT / "build")).resolve()
# Nothing is inlined, so that all tools can name the same functions.
FLAGS = ["-g", "-Og", "-fno-inline", "-fno-omit-frame-pointer", "-fno-stack-protector", "-U_FORTIFY_SOURCE", "-pthread"]
TIME_LIMIT = 30  # seconds of processor time
HANG_LIMIT = 900  # seconds elapsed


class CannotRun(Exception):
    """A tool is absent, or this machine does not allow it."""


@dataclass
class Run:
    status: Optional[int]  # 128+N after signal N; None if it was stopped at the time limit
    output: str
    seconds: float  # of processor time, which other work on the machine disturbs less than elapsed time


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def set_limits() -> None:
    for kind, limit in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_CPU, TIME_LIMIT)):
        resource.setrlimit(kind, (limit, resource.getrlimit(kind)[1]))


def run(command: Sequence[object], folder: Path) -> Run:
    before = children_seconds()
    try:
        child = subprocess.Popen(list(map(str, command)), cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                 stderr=subprocess.STDOUT, text=True, errors="replace", start_new_session=True,
                                 preexec_fn=set_limits)
    except FileNotFoundError:
        raise CannotRun(f"{command[0]} is not installed") from None
    try:
        output = child.communicate(timeout=HANG_LIMIT)[0]
    except BaseException:
        os.killpg(child.pid, signal.SIGKILL)
        raise
    status = child.returncode if child.returncode >= 0 else 128 - child.returncode
    return Run(None if status == 128 + signal.SIGXCPU else status, output, children_seconds() - before)


def output_of(command: Sequence[object], folder: Path) -> str:
    result = run(command, folder)
    if result.status != 0:
        raise CannotRun(f"{command[0]} failed: {' '.join(result.output.split())[:200]}")
    return result.output


class Program:
    def __init__(self, case: Case, folder: Path) -> None:
        self.case = case
        self.folder = folder
        self.source = ROOT / "bugbench/programs" / f"{case.name}.c"
        self.faulty = self.build("faulty")

    def build(self, form: str, *flags: str) -> Path:
        path = self.folder / form
        if not path.exists():
            output_of(["gcc", *FLAGS, *self.case.flags, *flags, self.source, "-o", path], self.folder)
        return path

    def fixed(self) -> "Program":
        """The same case with its fix, so that a tool which runs `faulty` runs that."""
        folder = self.folder / "with-fix"
        folder.mkdir(exist_ok=True)
        return Program(replace(self.case, flags=(*self.case.flags, "-DFIXED")), folder)

    def failed(self, result: Run) -> bool:
        """Whether the run ended as the faulty form does natively."""
        return result.status == 128 + self.case.signal if self.case.signal else "FAILED: " in result.output

    @cached_property
    def bodies(self) -> dict[str, str]:
        return dict(re.findall(r"(?ms)^\w[^\n(]*?(\w+)\([^\n]*\)\n\{\n(.*?)^\}", self.source.read_text()))

    @cached_property
    def critical(self) -> set[str]:
        """The functions that the fix touches."""
        return {name for name, body in self.bodies.items() if "#ifdef FIXED" in body}

    def line_of(self, part: str) -> int:
        number, = (number for number, line in enumerate(self.source.read_text().splitlines(), 1) if part in line)
        return number

    @cached_property
    def guilty_line(self) -> int:
        return self.line_of(self.case.guilty)

    def distance(self, reported: set[str]) -> Optional[int]:
        """The fewest calls, followed in either direction, between a reported function and a critical one."""
        listing = output_of(["objdump", "--disassemble", self.faulty], self.folder)
        calls = [{caller, callee} for caller, code in re.findall(r"(?ms)^\w+ <(\w+)>:$(.*?)\n\n", listing)
                 for callee in re.findall(r"call +\w+ <(\w+)>", code) if {caller, callee} <= self.bodies.keys()]
        reached = set(reported)
        for steps in range(len(self.bodies)):
            if reached & self.critical:
                return steps
            reached = reached.union(*(pair for pair in calls if pair & reached))
        return None
