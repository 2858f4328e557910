"""Counting accesses with the processor's debug registers, which owe nothing to Ichnaea."""

import functools
import re
import shutil
import struct
from pathlib import Path
from typing import Any, Iterable, Union

from .process import run

# Without randomisation, the kernel loads a position-independent program here.
FIXED_LAYOUT = ["setarch", "x86_64", "-R"]
PIE_BASE = 0x555555554000
FIXED_BASE = 0x400000
ELF_TYPE_DYNAMIC = 3
# The file's type, and the offset of its program headers.
ELF_HEADER = struct.Struct("<16xH14xQ")


def locate(program: Union[str, Path], symbol: str) -> tuple[int, int]:
    """A global's address under FIXED_LAYOUT, and its size."""
    listing = "".join(run(["nm", flags, program], status=None).stdout for flags in ("-SC", "-SCD"))
    found = re.search(rf"^(\w+) (\w+) \w {re.escape(symbol)}(@.*)?$", listing, re.MULTILINE)
    assert found, f"{program} has no {symbol}"
    with open(program, "rb") as file:
        base = PIE_BASE if file.read(17)[16] == ELF_TYPE_DYNAMIC else 0
    return base + int(found[1], 16), int(found[2], 16)


def perf_event(address: int, size: int, accesses: str = "rw") -> str:
    """A debug register covers at most 8 bytes."""
    return f"mem:{address:#x}/{min(size, 8)}:{accesses}:u"


@functools.cache
def has_watchpoints() -> bool:
    """Watches a word that the dynamic linker reads, since an emulator may accept a watchpoint and count nothing."""
    program = shutil.which("true")
    if not program or not shutil.which("perf"):
        return False
    with open(program, "rb") as file:
        header = file.read(ELF_HEADER.size)
    kind, segments = ELF_HEADER.unpack(header)
    address = (PIE_BASE if kind == ELF_TYPE_DYNAMIC else FIXED_BASE) + segments
    said = run([*FIXED_LAYOUT, "perf", "stat", "-x,", "-e", perf_event(address, 4), program], status=None).stderr
    return re.match(r"[1-9]\d*,", said) is not None


def count_natively(command: Iterable[object], address: int, size: int, **options: Any) -> tuple[int, int]:
    """The numbers of accesses and of writes."""
    events = [word for accesses in ("rw", "w") for word in ("-e", perf_event(address, size, accesses))]
    said = run([*FIXED_LAYOUT, "perf", "stat", "-x,", *events, "--", *command], **options).stderr
    accesses, writes = re.findall(r"^(\d+),,mem:", said, re.MULTILINE)
    return int(accesses), int(writes)
