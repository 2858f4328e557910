"""What one access, system call, probe or call costs."""

from functools import partial
from typing import Callable, Iterable, NamedTuple, Optional

from support import RUNTIME, events

from . import peers
from .costs import Cost, floor, floor_table
from .figures import backend_table
from .session import Numbers, Results, Session, Variants, subject

WATCH = ("-w", "first.watched")
USUAL_FRAMES = 12
DEEP_FRAMES = 128


class Case(NamedTuple):
    label: str
    kind: str
    options: tuple[str, ...]
    events_each: int
    target: Optional[float] = None
    frames: int = USUAL_FRAMES


ACCESSES = [
    Case("a logged 8-byte store, 12 frames", "store", WATCH, 1, 4),
    Case("the same by a 3-byte instruction", "short", WATCH, 1, 4),
    Case("the same with `--depth 1`", "store", (*WATCH, "--depth", "1"), 1),
    Case("the same with 128 frames recorded", "store", (*WATCH, "--depth", str(DEEP_FRAMES)), 1, 12, DEEP_FRAMES),
    Case("a locked add by the object's only user, in a threaded process", "locked-threaded", WATCH, 1, 8),
    Case("a neighbour, RIP-relative, one thread", "neighbour", WATCH, 0, 1),
    Case("a neighbour, RIP-relative, two threads", "neighbour-threaded", WATCH, 0),
    Case("a neighbour, through a pointer", "neighbour-pointer", WATCH, 0),
    Case("a patched site that touches other memory", "elsewhere", WATCH, 0, 2.5),
    Case("a system call that touches no object", "syscall", WATCH, 0, 6),
    Case("a store while paused", "store", (*WATCH, "--paused"), 0),
]
TIMELINE = [
    Case("a probe", "probe", ("--probe", "bench:tick"), 1),
    Case("a probe that was not asked for", "probe", WATCH, 0),
    Case("a call with its return", "call", ("--call", "callee"), 2),
]
OUR_WATCHERS = {
    "Ichnaea: values and stack": WATCH,
    "Ichnaea, `--no-patch`": (*WATCH, "--no-patch"),
    "Ichnaea, `--break` on a value that never comes": ("--break", "first.watched=-1"),
}
BOOKKEEPING_EVENTS = 110  # the objects' lives, and the stores that get a site patched


def native(session: Session, kind: str) -> Numbers:
    return session.execute([subject("access"), kind]).numbers()


def traced(session: Session, kind: str, options: tuple[str, ...], events_each: int = 1,
           frames: int = USUAL_FRAMES) -> Numbers:
    numbers = session.execute([*session.recorder(*options), subject("access"), kind, frames]).numbers()
    facts = session.facts()
    surplus = facts["events"] - events_each * numbers["operations"]
    assert 0 <= surplus <= BOOKKEEPING_EVENTS, f"{facts['events']} events for {numbers['operations']} operations"
    if kind == "store" and events_each:
        depth = int(options[options.index("--depth") + 1]) if "--depth" in options else frames
        stack = events(session.trace, "--from", 9, "--to", 9)[0]["stack"]
        assert len(stack) >= depth, f"the stack has {len(stack)} frames, not {depth}"
    return numbers


def measure_cases(session: Session, cases: list[Case]) -> str:
    found = session.on_each_backend(
        {"floor": partial(floor, session), **{case.kind: partial(native, session, case.kind) for case in cases}},
        lambda on: {case.label: partial(traced, on, case.kind, case.options, case.events_each, case.frames)
                    for case in cases})
    return floor_table(found, lambda results: [
        Cost(case.label, results[case.label]["ns"] - results[case.kind]["ns"], case.target) for case in cases])


def other_figures(session: Session) -> str:
    found = session.on_each_backend({
        "clock": partial(native, session, "latency"),
        "empty": lambda: session.execute([subject("empty"), "UNUSED=1"]).numbers(),
        "preloaded": lambda: session.execute([subject("empty"), f"LD_PRELOAD={RUNTIME}"]).numbers(),
    }, lambda on: {
        "trap": lambda: on.execute([subject("trap"), on.backend]).numbers(),
        "unpatched": partial(traced, on, "store", (*WATCH, "--no-patch")),
        "one": partial(traced, on, "short", WATCH),
        "two": partial(traced, on, "threads", (*WATCH, "-w", "second.watched")),
        "each": partial(traced, on, "latency", WATCH),
    })

    def rows(results: Results) -> list[list[str]]:
        each, clock = results["each"], results["clock"]["median"]
        unpatched = results["unpatched"]["ns"] / results["trap"]["ns"]
        threads = results["two"]["ns"] / results["one"]["ns"]
        return [
            ["a logged store, timed singly: median", (each["median"] - clock).text(" ns"), ""],
            ["the same: 99th percentile", (each["p99"] - clock).text(" ns"), ""],
            ["a bare trap", results["trap"]["ns"].text(" ns"), ""],
            ["a store with `--no-patch`, against a bare trap", unpatched.text("×"), unpatched.at_most(1.5, "×")],
            ["a store from two threads on separate objects, against one thread's", threads.text("×"),
             threads.at_most(1.2, "×")]]

    start = found[session.backend]["preloaded"]["ns"] / found[session.backend]["empty"]["ns"]
    return backend_table(["figure", "measured", "target"], found, rows, [
        ["starting a process with the preload alone, against an empty one", start.text("×"), start.at_most(1.6, "×")]])


def access(session: Session) -> str:
    return measure_cases(session, ACCESSES) + "\n" + other_figures(session)


def timeline(session: Session) -> str:
    return measure_cases(session, TIMELINE)


def watchers(session: Session) -> str:
    """gdb works in a process of its own while the subject waits, so this section goes by elapsed time."""
    program = subject("access")

    def under(prefix: Callable[[], list[object]]) -> Callable[[], Numbers]:
        return lambda: session.execute([*prefix(), program, "store"]).numbers()

    def ours(on: Session) -> Variants:
        return {label: partial(traced, on, "store", options) for label, options in OUR_WATCHERS.items()}

    others = {
        "`perf stat` with a hardware watchpoint: a count only": under(lambda: peers.perf_counting(program, "first")),
        "gdb, `awatch` with every hit ignored": under(lambda: peers.gdb_watching(program, "first")),
        "gdb, `watch ... if` on a value that never comes": under(lambda: peers.gdb_watching(program, "first", "== -1")),
    }
    found = session.on_each_backend({"native": partial(native, session, "store"), **others}, ours)

    def rows(labels: Iterable[str], results: Results) -> list[list[str]]:
        return [[label, (results[label]["wall_ns"] - results["native"]["wall_ns"]).text()] for label in labels]

    return backend_table(["watcher", "ns added to a store"], found, partial(rows, OUR_WATCHERS),
                         rows(others, found[session.backend]))
