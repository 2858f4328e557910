"""How fast traces are read, and how large they are."""

import os
import subprocess
import time
from functools import partial
from pathlib import Path

from support import ICHNAEA, events, info

from .figures import Figure, table
from .session import Numbers, Session, subject

SCREEN_LINES = 50


def make_trace(session: Session, count: int, accesses: int) -> Path:
    session.backends = [session.backend]  # a sealed trace is the same whichever made it
    recorder = session.recorder("-w", "ledger", "--probe", "bench:visit", "--max-size", "32G")
    session.execute([*recorder, subject("events"), count, accesses])
    facts = session.facts()
    assert (facts["accesses"], facts["kinds"]["probe"]) == (accesses, count - accesses), facts["kinds"]
    assert len(events(session.trace, "--from", 9, "--to", 9)[0]["stack"]) == 12
    return session.trace.rename(session.folder / f"{count}.trace")


def bytes_for_noise(session: Session, count: int) -> Figure:
    session.execute([*session.recorder("-w", "noise"), subject("noise"), count])
    assert session.facts()["accesses"] == count
    return Figure([session.trace.stat().st_size / count])


def read(session: Session, trace: Path, *words: str, status: int = 0) -> Numbers:
    """GNU time measures the memory, since a child of this process starts with this process's peak."""
    result = session.execute(["time", "-f", "peak_kib=%M", "-o", "peak", ICHNAEA, *words, "-i", trace],
                             output=Path(os.devnull), status=status)
    peak_kib = float((session.folder / "peak").read_text().partition("=")[2])
    return {"millions": info(trace)["events"] / result.seconds / 1e6, "mib": peak_kib / 1024}


def first_screen(trace: Path) -> Numbers:
    start = time.monotonic()
    with subprocess.Popen([ICHNAEA, "log", "-i", trace], stdout=subprocess.PIPE) as log:
        assert log.stdout
        lines = [log.stdout.readline() for _ in range(SCREEN_LINES)]
        seconds = time.monotonic() - start
        log.kill()
    assert all(lines), "the log ended early"
    return {"ms": seconds * 1000}


def reading(session: Session) -> str:
    count = 200_000 if session.quick else 10_000_000
    small, large = (make_trace(session, size, size) for size in (count // 10, count))
    found = session.interleave({
        "report": partial(read, session, large, "report"),
        "small report": partial(read, session, small, "report"),
        "json": partial(read, session, small, "log", "--json"),
    })
    compactness = Figure([large.stat().st_size / count])
    report, log = found["report"], found["json"]
    return table(["figure", "measured", "target"], [
        [f"a sealed trace of {count:,} events, in bytes an event", compactness.text(), compactness.at_most(8)],
        [f"the same for {count // 10:,} stores of random 64-bit values", bytes_for_noise(session, count // 10).text(),
         ""],
        ["the same for only 100 such stores", bytes_for_noise(session, 100).text(), ""],
        ["`report` on it, in million events a second", report["millions"].text(), report["millions"].at_least(10)],
        ["`log --json`, in million events a second", log["millions"].text(), log["millions"].at_least(0.5)],
        [f"peak memory of `report` on {count // 10:,} events", found["small report"]["mib"].text(" MiB"), ""],
        [f"the same on {count:,}", report["mib"].text(" MiB"), ""],
    ])


def huge(session: Session) -> str:
    count = 200_000 if session.quick else 100_000_000
    trace = make_trace(session, count, count // 100)  # so many accesses would take minutes under mprotect
    screen = session.interleave({"screen": partial(first_screen, trace)})["screen"]["ms"]
    memory = session.interleave({"report": partial(read, session, trace, "report")}, 1)["report"]["mib"]
    return table([f"on {count:,} events", "measured", "target"], [
        [f"the first {SCREEN_LINES} lines of `log`", screen.text(" ms"), screen.at_most(1000, " ms")],
        ["peak memory of `report`", memory.text(" MiB"), ""],
    ])
