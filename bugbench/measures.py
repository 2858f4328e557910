"""Turns what a tool reported into the benchmark's measures, and those into tables."""

import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Optional, Union

from program import TIME_LIMIT, CannotRun, Program, run
from tools import TOOLS, Observation


@dataclass
class Measures:
    runs: int
    reproduced: int
    finished: bool
    events: int
    functions: int
    observed: int
    critical: int
    distance: Optional[int]
    log_size: int
    survives: Optional[bool]  # None where the program is not killed
    slowdown: float
    note: str
    answered: Optional[bool]


Results = dict[tuple[str, str], Union[Measures, CannotRun]]  # by case and tool


def native_seconds(program: Program, runs: int) -> float:
    """Also proves the case: the faulty form fails, and the fixed form does not."""
    fixed = run([program.build("fixed", "-DFIXED")], program.folder)
    if fixed.status != 0:
        raise RuntimeError(f"the fixed form of {program.case.name} fails: {fixed}")
    faulty = [run([program.faulty], program.folder) for _ in range(runs)]
    if not any(map(program.failed, faulty)):
        raise RuntimeError(f"the faulty form of {program.case.name} does not fail: {faulty[0]}")
    return statistics.median(result.seconds for result in faulty)


def measure(program: Program, tool: str, runs: int, native: float) -> Measures:
    """The log's measures are those of the run with the median time."""
    seen: list[Observation] = []
    while len(seen) < runs and all(observation.run.status is not None for observation in seen):
        with tempfile.TemporaryDirectory(dir=program.folder) as folder:
            seen.append(TOOLS[tool](program, Path(folder)))
    middle = sorted(seen, key=lambda observation: observation.run.seconds)[len(seen) // 2]
    stacks = [[name for name in stack if name in program.bodies] for stack in middle.stacks]
    functions = {name for stack in stacks for name in stack}
    finished = middle.run.status is not None
    killed = program.case.signal and program.failed(middle.run)
    return Measures(
        runs=len(seen), reproduced=sum(program.failed(observation.run) for observation in seen), finished=finished,
        events=middle.events, functions=len(functions), observed=len(functions & program.critical),
        critical=len(program.critical), distance=program.distance({stack[0] for stack in stacks if stack}),
        log_size=middle.log_size, survives=middle.events > 0 if killed else None,
        slowdown=middle.run.seconds / native, note=middle.note if finished else f"stopped after {TIME_LIMIT} s",
        answered=middle.answered)


def table(heads: list[str], rows: Iterable[Iterable[object]]) -> str:
    return "".join("| " + " | ".join(map(str, row)) + " |\n" for row in [heads, ["---"] * len(heads), *rows])


def size_text(size: int) -> str:
    if size < 1000:
        return f"{size} B"
    return f"{size / 1e3:.0f} kB" if size < 1e6 else f"{size / 1e6:.1f} MB"


def times(ratio: float) -> str:
    return f"{ratio:.1f}×" if ratio < 10 else f"{ratio:.0f}×"


def cells(found: Union[Measures, CannotRun]) -> list[object]:
    if isinstance(found, CannotRun):
        return [*[""] * 8, f"cannot run: {found}"]
    notes = [found.note, "its second command misses the cause" if found.answered is False else ""]
    return [f"{found.reproduced} of {found.runs}", f"{found.events:,}", found.functions,
            f"{found.observed} of {found.critical}", "–" if found.distance is None else found.distance,
            size_text(found.log_size), {None: "", True: "yes", False: "empty"}[found.survives],
            ("" if found.finished else "over ") + times(found.slowdown), "; ".join(filter(None, notes))]


def detail_table(results: Results) -> str:
    heads = ["case", "tool", "fails", "events", "functions", "critical", "distance", "log", "survives", "slowdown",
             "note"]
    return table(heads, ([f"`{case}`", tool, *cells(found)] for (case, tool), found in results.items()))


def summary_table(results: Results) -> str:
    def row(tool: str) -> list[object]:
        ran = [found for (_, name), found in results.items() if name == tool and isinstance(found, Measures)]
        if not ran:
            return [tool, 0, *[""] * 5]
        return [tool, len(ran), sum(found.reproduced > 0 for found in ran), sum(found.observed > 0 for found in ran),
                sum(found.observed > 0 or found.distance in (1, 2) for found in ran),
                size_text(statistics.median_low(found.log_size for found in ran)),
                times(statistics.median(found.slowdown for found in ran))]

    heads = ["tool", "cases run", "still fail", "critical function seen", "seen, or within 2 calls", "median log",
             "median slowdown"]
    return table(heads, map(row, dict.fromkeys(tool for _, tool in results)))
