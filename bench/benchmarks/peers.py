"""The other ways to watch memory, each as a prefix to a command."""

import shutil
from pathlib import Path
from typing import Union

from support.watchpoints import FIXED_LAYOUT, has_watchpoints, locate, perf_event
from support import skip

Program = Union[str, Path]


def need(program: str) -> str:
    return shutil.which(program) or shutil.which(program, path="/usr/games") or skip(f"{program} is not installed")


def watchpoint(program: Program, symbol: str) -> tuple[int, int]:
    if not has_watchpoints():
        skip("no hardware watchpoints")
    address, size = locate(program, symbol)
    return address, min(size, 8)


def perf_counting(program: Program, symbol: str) -> list[object]:
    return [*FIXED_LAYOUT, "perf", "stat", "-o", "perf.txt", "-e", perf_event(*watchpoint(program, symbol)), "--"]


def gdb_watching(program: Program, symbol: str, condition: str = "") -> list[object]:
    """gdb takes each hit and goes on in silence, which is the least that it can do."""
    address, size = watchpoint(program, symbol)
    place = f"*({'long' if size == 8 else 'int'} *){address:#x}"
    orders = [f"watch {place} if {place} {condition}"] if condition else [f"awatch {place}", "ignore 1 2000000000"]
    script = ["starti", *orders, "continue"]
    return [need("gdb"), "-nx", "-batch", "-iex", "set debuginfod enabled off",
            *(word for line in script for word in ("-ex", line)), "--args"]


def memcheck() -> list[object]:
    return [need("valgrind"), "-q", "--tool=memcheck"]
