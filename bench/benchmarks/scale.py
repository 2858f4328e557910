"""Cost against the number and size of objects and the depth of stacks, and the cost of watching the heap."""

from functools import partial

from .figures import table
from .operations import WATCH, Cost, cost_table, traced, trap
from .session import Numbers, Session, Words, subject

COUNTS = [1, 2, 100, 10_000, 1_000_000]
DEPTHS = [1, 4, 12, 32, 64, 128]
ALLOC = ("--alloc", "make_watched")


def with_objects(session: Session, kind: str, number: int, wrapper: Words = ()) -> Numbers:
    numbers = session.execute([*wrapper, *session.recorder(), subject("objects"), kind, number]).numbers()
    assert session.facts()["accesses"] == numbers["operations"], "the trace lacks some of the stores"
    return numbers


def objects(session: Session) -> str:
    counts = COUNTS[:-1] if session.quick else COUNTS
    cases = [(kind, count) for count in counts for kind in ("one", "all")] + [("large", 1 << 30), ("sparse", 100_000)]
    found = session.interleave({case: partial(with_objects, session, *case) for case in cases})
    growth = found.get(("one", COUNTS[-1]), found["one", 1])["ns"] / found["one", 1]["ns"]
    limits = [
        ["arming an object of 1 GiB", (found["large", 1 << 30]["arming_ns"] / 1e6).text(" ms"), ""],
        ["arming 100,000 objects on alternate pages, after which the program makes 1,000 mappings and 100 threads",
         (found["sparse", 100_000]["arming_ns"] / 1e6).text(" ms"), ""]]
    if not session.quick:
        limits.append(["a store to one of 1,000,000 objects, against the only one", growth.text("×"),
                       growth.at_most(1.5, "×")])
    rows = ([f"{count:,}", found["one", count]["ns"].text(), found["all", count]["ns"].text(),
             (found["one", count]["arming_ns"] / count).text()] for count in counts)
    heading = ["live objects", "ns a store, always to one", "ns a store, to any at random", "ns to register each"]
    return table(heading, rows) + "\n" + table(["figure", "measured", "target"], limits)


def depth(session: Session) -> str:
    found = session.interleave({frames: partial(traced, session, "store", (*WATCH, "--depth", str(frames)), 1, 128)
                                for frames in DEPTHS})
    return table(["frames recorded", "ns a store"], ([str(frames), found[frames]["ns"].text()] for frames in DEPTHS))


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
    native, recorded = partial(native_heap, session), partial(recorded_heap, session)
    found = session.interleave({
        "trap": partial(trap, session),
        "native": partial(native, "other"),
        "watched": partial(recorded, "watched", *ALLOC),
        "other": partial(recorded, "other", *ALLOC),
        "no --alloc": partial(recorded, "other"),
        "native memory": partial(native, "memory"),
        "memory": partial(recorded, "memory", *ALLOC),
    })
    added = {name: found[name]["ns"] - found["native"]["ns"] for name in ("watched", "other", "no --alloc")}
    costs = [Cost("a watched `malloc` and its `free`", added["watched"], 0.4),
             Cost("another `malloc` and `free`, with `--alloc`", added["other"], 0.1)]
    rows = [["added to a `malloc` and `free` without `--alloc`", added["no --alloc"].text(" ns"),
             added["no --alloc"].at_most(5, " ns")]]
    for label, name in [("the process's memory with 10,000 watched blocks of 64 bytes", "process_kib"),
                        ("its growth while it allocates them", "growth_kib")]:
        ratio = found["memory"][name] / found["native memory"][name]
        rows.append([f"{label}, against {found['native memory'][name].count()} KiB natively", ratio.text("×"),
                     ratio.at_most(1.25, "×")])
    return (cost_table(costs, found["trap"]["ns"], f"{session.backend} traps", "traps") + "\n" +
            table(["figure", "measured", "target"], rows))
