"""What a tool says of a faulty program when it is asked for a line, be it of a crash or of a race."""

import re
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Mapping, TypeVar, Union

from measures import table
from program import CannotRun, Program, Run
from tools import read_logs, under_sanitizer, under_valgrind


@dataclass
class Answer:
    run: Run
    lines: set[int]  # of the case's source, that the tool points to
    program_runs: int = 1
    is_proof: bool = False


Asker = Callable[[Program, Path], Answer]
Found = TypeVar("Found")


def lines_in_log(program: Program, folder: Path) -> set[int]:
    """The innermost line of the program's on each stack, whichever report it is part of."""
    stacks = re.findall(r"(?m)(?:^(?:==\d+==)? +(?:at 0x|by 0x|#\d+ ).*\n)+", read_logs(folder))
    return {int(found[1]) for stack in stacks if (found := re.search(rf"{program.source.name}:(\d+)", stack))}


def ask_valgrind(program: Program, folder: Path) -> Answer:
    return Answer(under_valgrind(program, folder).run, lines_in_log(program, folder))


def ask_sanitizer(program: Program, folder: Path) -> Answer:
    return Answer(under_sanitizer(program, folder).run, lines_in_log(program, folder))


def ask(asker: Asker, program: Program) -> Answer:
    with tempfile.TemporaryDirectory(dir=program.folder) as folder:
        return asker(program, Path(folder))


def slowdown_of(answers: list[Answer], native: float) -> float:
    return statistics.median(answer.run.seconds for answer in answers) / native


def table_by_case(scores: Mapping[tuple[str, str], Union[Found, CannotRun]], describe: Callable[[Found], str]) -> str:
    """A row for each case, and a column for each tool."""
    def cell(found: Union[Found, CannotRun]) -> str:
        return f"cannot run: {found}" if isinstance(found, CannotRun) else describe(found)

    tools = list(dict.fromkeys(tool for _, tool in scores))
    cases = dict.fromkeys(case for case, _ in scores)
    return table(["case", *tools], ([f"`{case}`", *(cell(scores[case, tool]) for tool in tools)] for case in cases))
