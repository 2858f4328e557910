"""How fast `races` reads, and what its memory follows."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .figures import table
from .reading import read
from .session import Session, subject

SPEED_TARGET = 5
QUICK_SHARE = 20


@dataclass(frozen=True)
class Load:
    label: str
    way: str
    threads: int
    rounds: int
    watch: str = "totals"
    races: bool = False


LOADS = [
    Load("4 threads under one mutex", "lock", 4, 150_000),
    Load("the same, ten times as long", "lock", 4, 1_500_000),
    Load("4 threads with no lock", "race", 4, 1_000_000, races=True),
    Load("1,000 threads that read a field and add to an atomic", "count", 1000, 2_000_000),
    Load("1,000 threads, and 1,000,000 locks that come and go", "churn", 1000, 1_000_000),
    Load("the same, with a change of thread after each lock", "rotate", 1000, 1_000_000),
    Load("4 threads that fill 8 MiB", "sweep", 4, 1 << 20, watch="cells"),
]


def make_trace(session: Session, number: int, load: Load) -> tuple[Path, int]:
    rounds = load.rounds // (QUICK_SHARE if session.quick else 1)
    recorder = session.recorder("--locks", "-w", load.watch)
    session.execute([*recorder, subject("sharing"), load.way, load.threads, rounds])
    events = session.facts()["events"]
    return session.trace.rename(session.folder / f"{number}.trace"), events


def races(session: Session) -> str:
    session.backends = [session.backend]  # a sealed trace is the same whichever made it
    traces = {load: make_trace(session, number, load) for number, load in enumerate(LOADS)}
    found = session.interleave({load.label: partial(read, session, trace, "races", status=int(load.races))
                                for load, (trace, _) in traces.items()})
    return table(["`races` on", "events", "million events a second", "target", "peak memory"],
                 [[load.label, f"{events:,}", found[load.label]["millions"].text(),
                   found[load.label]["millions"].at_least(SPEED_TARGET), found[load.label]["mib"].text(" MiB")]
                  for load, (_, events) in traces.items()])
