"""Cost against the number and size of objects and the depth of stacks, and the cost of watching the heap."""

from functools import partial

from .costs import Cost, floor, floor_table
from .figures import Figure, backend_table
from .operations import DEEP_FRAMES, WATCH, Case, measure_cases
from .session import Numbers, Results, Session, Words, subject

COUNTS = [1, 2, 100, 10_000, 1_000_000]
LARGE = 1 << 30
SPARSE = 100_000
DEPTHS = [1, 4, 12, 32, 64, 128]
ALLOC = ("--alloc", "make_watched")


def with_objects(session: Session, kind: str, number: int, wrapper: Words = ()) -> Numbers:
    numbers = session.execute([*wrapper, *session.recorder(), subject("objects"), kind, number]).numbers()
    assert session.facts()["accesses"] == numbers["operations"], "the trace lacks some of the stores"
    return numbers


def objects(session: Session) -> str:
    counts = COUNTS[:-1] if session.quick else COUNTS
    cases = [(kind, count) for count in counts for kind in ("one", "all")] + [("large", LARGE), ("sparse", SPARSE)]
    found = session.on_each_backend({}, lambda on: {
        f"{kind} {number}": partial(with_objects, on, kind, number) for kind, number in cases})

    def stores(results: Results) -> list[list[str]]:
        return [[f"{count:,}", results[f"one {count}"]["ns"].text(), results[f"all {count}"]["ns"].text(),
                 (results[f"one {count}"]["arming_ns"] / count).text()] for count in counts]

    def limits(results: Results) -> list[list[str]]:
        growth = results[f"one {counts[-1]}"]["ns"] / results["one 1"]["ns"]
        return [
            ["starting to watch 1 GiB", (results[f"large {LARGE}"]["arming_ns"] / 1e6).text(" ms"), ""],
            [f"starting to watch {SPARSE:,} objects on alternate pages, after which the program makes 1,000 mappings "
             "and 100 threads", (results[f"sparse {SPARSE}"]["arming_ns"] / 1e6).text(" ms"), ""],
            [f"a store to one of {counts[-1]:,} objects, against the only one", growth.text("×"),
             growth.at_most(1.5, "×")]]

    heading = ["live objects", "ns a store, always to one", "ns a store, to any at random", "ns to register each"]
    return backend_table(heading, found, stores) + "\n" + backend_table(["figure", "measured", "target"], found, limits)


def depth(session: Session) -> str:
    return measure_cases(session, [
        Case(f"a store with `--depth {frames}`", "store", (*WATCH, "--depth", str(frames)), 1, frames=DEEP_FRAMES)
        for frames in DEPTHS])


def native_heap(session: Session, kind: str) -> Numbers:
    return session.execute([subject("heap"), kind]).numbers()


def recorded_heap(session: Session, kind: str, *options: str) -> Numbers:
    numbers = session.execute([*session.recorder(*options), subject("heap"), kind]).numbers()
    blocks = numbers["operations"]
    expected = {"memory": blocks, "fork": blocks, "watched": blocks + 1, "other": 1}[kind]
    facts = session.facts()
    assert facts["kinds"]["watch"] == (expected if options else 0), "the wrong blocks were watched"
    assert kind != "fork" or facts["accesses"] == numbers["stores"], "the trace lacks some of the stores"
    return numbers


def heap(session: Session) -> str:
    found = session.on_each_backend({
        "floor": partial(floor, session),
        "native": partial(native_heap, session, "other"),
        "native memory": partial(native_heap, session, "memory"),
    }, lambda on: {
        "watched": partial(recorded_heap, on, "watched", *ALLOC),
        "other": partial(recorded_heap, on, "other", *ALLOC),
        "no --alloc": partial(recorded_heap, on, "other"),
        "memory": partial(recorded_heap, on, "memory", *ALLOC),
    })

    def added(results: Results, name: str) -> Figure:
        return results[name]["ns"] - results["native"]["ns"]

    def costs(results: Results) -> list[Cost]:
        return [Cost("a watched `malloc` and its `free`", added(results, "watched")),
                Cost("another `malloc` and `free`, with `--alloc`", added(results, "other"))]

    def figures(results: Results) -> list[list[str]]:
        unwatched = added(results, "no --alloc")
        rows = [["added to a `malloc` and `free` without `--alloc`", unwatched.text(" ns"),
                 unwatched.at_most(5, " ns")]]
        for label, name, target in [("the process's memory with 10,000 watched blocks of 64 bytes", "process_kib", 1.4),
                                    ("its growth while it allocates them", "growth_kib", None)]:
            native = results["native memory"][name]
            ratio = results["memory"][name] / native
            rows.append([f"{label}, against {native.count()} KiB natively", ratio.text("×"),
                         ratio.at_most(target, "×")])
        return rows

    return floor_table(found, costs) + "\n" + backend_table(["figure", "measured", "target"], found, figures)
