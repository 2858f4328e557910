"""How much memory and disk a long recording needs beside its sealed output."""

import contextlib
import os
import re
import stat
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Optional

from .figures import backend_table
from .session import Numbers, Results, Session, subject

MIB = 1 << 20
TARGET_MIB = 256


def anonymous_bytes(pid: int) -> Optional[int]:
    """None once the process has ended."""
    try:
        found = re.search(r"^RssAnon:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)
    except (FileNotFoundError, ProcessLookupError):
        return None
    return int(found[1]) * 1024 if found else None


def disk_bytes(folder: Path, pid: int) -> int:
    """The blocks of the folder's files, and of the unlinked files that the process holds open."""
    descriptors: list[Path] = []
    with contextlib.suppress(FileNotFoundError, PermissionError, ProcessLookupError):  # it may be ending
        descriptors = list(Path(f"/proc/{pid}/fd").iterdir())
    blocks = {}
    for path in [*folder.iterdir(), *descriptors]:
        with contextlib.suppress(FileNotFoundError, PermissionError, ProcessLookupError):
            file = os.stat(path)
            if stat.S_ISREG(file.st_mode) and (path.parent == folder or file.st_nlink == 0):
                blocks[file.st_dev, file.st_ino] = file.st_blocks
    return 512 * sum(blocks.values())


@dataclass
class Peaks:
    """The program prints its pid into `output`."""
    folder: Path
    output: Path
    memory: int = 0
    disk_while_running: int = 0
    disk: int = 0

    def sample(self, recorder: int) -> None:
        pid = re.search(r"pid=(\d+)\n", self.output.read_text())
        disk = disk_bytes(self.folder, recorder)
        program = anonymous_bytes(int(pid[1])) if pid else None
        self.memory = max(self.memory, (anonymous_bytes(recorder) or 0) + (program or 0))
        self.disk = max(self.disk, disk)
        if program is not None:
            self.disk_while_running = max(self.disk_while_running, disk)


def record(session: Session, count: int) -> Numbers:
    peaks = Peaks(session.folder, session.folder / "stdout")
    result = session.execute([*session.recorder("-w", "ledger"), subject("events"), count, count],
                             output=peaks.output, sample=peaks.sample)
    accesses = session.facts()["accesses"]
    assert accesses == count, f"the trace has {accesses} accesses, not {count}"
    assert peaks.disk_while_running > 0, "the program ended before it was sampled"
    return {"elapsed": result.elapsed, "sealed": session.trace.stat().st_size / MIB, "memory": peaks.memory / MIB,
            "disk while running": peaks.disk_while_running / MIB, "disk": peaks.disk / MIB}


def long(session: Session) -> str:
    session.rounds = 1  # these are sizes, and each takes minutes
    count = 8_000_000 if session.quick else 1_000_000_000  # even the fewer would miss the target if they stayed raw

    def rows(results: Results) -> list[list[str]]:
        found = results["recording"]
        excess = found["disk while running"] + found["memory"] - found["sealed"]
        return [["elapsed time", found["elapsed"].text(" s"), ""],
                ["the sealed trace", found["sealed"].text(" MiB"), ""],
                ["peak disk use while the program runs", found["disk while running"].text(" MiB"), ""],
                ["the same until `record` ends", found["disk"].text(" MiB"), ""],
                ["peak anonymous memory of `record` and the program", found["memory"].text(" MiB"), ""],
                ["disk and memory while the program runs, less the sealed trace", excess.text(" MiB"),
                 excess.at_most(TARGET_MIB, " MiB")]]

    found = session.on_each_backend({}, lambda on: {"recording": partial(record, on, count)})
    return backend_table([f"recording {count:,} events", "measured", "target"], found, rows)
