"""What one access, system call, probe or call costs."""

from functools import partial
from typing import Callable, NamedTuple, Optional

from support import RUNTIME, events, has_pkeys

from . import peers
from .figures import Figure, table
from .session import Numbers, Session, subject

WATCH = ("-w", "first.watched")


class Cost(NamedTuple):
    label: str
    added: Figure
    target: Optional[float] = None


class Case(NamedTuple):
    label: str
    kind: str
    options: tuple[str, ...]
    events_each: int
    target: Optional[float] = None


ACCESSES = [
    Case("a logged 8-byte store, 12 frames", "store", WATCH, 1, 0.10),
    Case("the same by a 3-byte instruction", "short", WATCH, 1, 0.10),
    Case("the same with `--depth 1`", "store", (*WATCH, "--depth", "1"), 1, 0.05),
    Case("the same with `--no-patch`", "store", (*WATCH, "--no-patch"), 1, 1.5),
    Case("a neighbour, RIP-relative, one thread", "neighbour", WATCH, 0, 0.002),
    Case("a neighbour, RIP-relative, two threads", "neighbour-threaded", WATCH, 0, 0.03),
    Case("a neighbour, through a pointer", "neighbour-pointer", WATCH, 0, 0.03),
    Case("a patched site that touches other memory", "elsewhere", WATCH, 0, 0.005),
    Case("a system call that touches no object", "syscall", WATCH, 0, 0.05),
    Case("a store while paused", "store", (*WATCH, "--paused"), 0),
]
TIMELINE = [
    Case("a probe", "probe", ("--probe", "bench:tick"), 1, 0.2),
    Case("a probe that was not asked for", "probe", WATCH, 0),
    Case("a call with its return", "call", ("--call", "callee"), 2, 0.2),
]
BOOKKEEPING_EVENTS = 110  # the objects' lives, and the stores that get a site patched


def trap(session: Session, kind: Optional[str] = None) -> Numbers:
    return session.execute([subject("trap"), kind or session.backend]).numbers()


def native(session: Session, kind: str) -> Numbers:
    return session.execute([subject("access"), kind]).numbers()


def traced(session: Session, kind: str, options: tuple[str, ...], events_each: int = 1, frames: int = 12) -> Numbers:
    numbers = session.execute([*session.recorder(*options), subject("access"), kind, frames]).numbers()
    facts = session.facts()
    surplus = facts["events"] - events_each * numbers["operations"]
    assert 0 <= surplus <= BOOKKEEPING_EVENTS, f"{facts['events']} events for {numbers['operations']} operations"
    if kind == "store" and options == WATCH:
        assert len(events(session.trace, "--from", 9, "--to", 9)[0]["stack"]) >= frames
    return numbers


def cost_table(costs: list[Cost], unit: Figure, heading: str, unit_name: str) -> str:
    def row(cost: Cost) -> list[str]:
        units = cost.added / unit
        verdict = "" if cost.target is None else units.at_most(cost.target, f" {unit_name}")
        return [cost.label, cost.added.text(), units.text(), verdict]

    return table(["added cost of", "ns", heading, "target"], map(row, costs))


def measure_cases(session: Session, cases: list[Case]) -> str:
    variants: dict[str, Callable[[], Numbers]] = {"trap": partial(trap, session)}
    for case in cases:
        variants[case.kind] = partial(native, session, case.kind)
        variants[case.label] = partial(traced, session, case.kind, case.options, case.events_each)
    found = session.interleave(variants)
    unit = found["trap"]["ns"]
    costs = [Cost(case.label, found[case.label]["ns"] - found[case.kind]["ns"], case.target) for case in cases]
    return cost_table([Cost("one trap, the unit", unit), *costs], unit, f"{session.backend} traps", "traps")


def access(session: Session) -> str:
    costs = measure_cases(session, ACCESSES)
    found = session.interleave({
        "toggle": partial(trap, session, "toggle"),
        "one": partial(traced, session, "short", WATCH),
        "two": partial(traced, session, "threads", (*WATCH, "-w", "second.watched")),
        "clock": partial(native, session, "latency"),
        "each": partial(traced, session, "latency", WATCH),
        "empty": lambda: session.execute([subject("empty"), "UNUSED=1"]).numbers(),
        "preloaded": lambda: session.execute([subject("empty"), f"LD_PRELOAD={RUNTIME}"]).numbers(),
    })
    threads = found["two"]["ns"] / found["one"]["ns"]
    start = found["preloaded"]["ns"] / found["empty"]["ns"]
    return costs + "\n" + table(["figure", "measured", "target"], [
        ["a logged store, timed singly: median", (found["each"]["median"] - found["clock"]["median"]).text(" ns"), ""],
        ["the same: 99th percentile", (found["each"]["p99"] - found["clock"]["median"]).text(" ns"), ""],
        ["opening and closing a page with two bare `mprotect` calls", found["toggle"]["ns"].text(" ns"), ""],
        ["a store from two threads on separate objects, against one thread's", threads.text("×"),
         threads.at_most(1.2, "×")],
        ["starting a process with the preload alone, against an empty one", start.text("×"), start.at_most(1.6, "×")],
    ])


def timeline(session: Session) -> str:
    return measure_cases(session, TIMELINE)


def watchers(session: Session) -> str:
    """gdb works in a process of its own while the subject waits, so this section goes by elapsed time."""
    program = subject("access")

    def under(prefix: Callable[[], list[object]]) -> Callable[[], Numbers]:
        return lambda: session.execute([*prefix(), program, "store"]).numbers()

    variants: dict[str, Callable[[], Numbers]] = {
        "native": partial(native, session, "store"),
        "Ichnaea: values and stack": partial(traced, session, "store", WATCH),
        "Ichnaea, `--backend mprotect`": partial(traced, session, "store", (*WATCH, "--backend", "mprotect")),
        "Ichnaea, `--no-patch`": partial(traced, session, "store", (*WATCH, "--no-patch")),
        "Ichnaea, `--break` on a value that never comes": partial(
            traced, session, "store", ("--break", "first.watched=-1")),
        "`perf stat` with a hardware watchpoint: a count only": under(lambda: peers.perf_counting(program, "first")),
        "gdb, `awatch` with every hit ignored": under(lambda: peers.gdb_watching(program, "first")),
        "gdb, `watch ... if` on a value that never comes": under(lambda: peers.gdb_watching(program, "first", "== -1")),
    }
    if not has_pkeys():
        del variants["Ichnaea, `--backend mprotect`"]
    found = session.interleave(variants)
    base = found.pop("native")["wall_ns"]
    return table(["watcher", "ns added to a store"],
                 ([label, (figures["wall_ns"] - base).text()] for label, figures in found.items()))
