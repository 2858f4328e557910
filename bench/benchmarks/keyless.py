"""What the mprotect backend costs where it is hardest: on the heap, the stack and thread-locals, and with threads."""

import platform
import re
from functools import partial
from typing import Callable, Optional

from support import skip

from .costs import Cost
from .figures import table
from .operations import WATCH, Case, native
from .scale import ALLOC, native_heap, recorded_heap, with_objects
from .session import Numbers, Session, subject

IN_PLACE = ("-w", "*block")
UNIT = Case("a logged store to a global: G, the unit", "store", WATCH, 1)
STORES = [
    UNIT,
    Case("a logged store to a block on Ichnaea's own heap", "heap", ALLOC, 1, 1.5),
    Case("the same to a heap block in place", "heap", IN_PLACE, 1, 1.5),
    Case("the same to a thread-local", "thread-local", ("-w", "per_thread"), 1, 1.5),
    Case("the same to a stack object", "stack", (), 1, 1.5),
    Case("an event on one heap object that four threads share", "heap-shared", ALLOC, 1, 4),
    Case("a neighbour on a heap page, one thread", "heap-neighbour", IN_PLACE, 0, 0.4),
    Case("a neighbour on a heap page, two threads", "heap-neighbour-threaded", IN_PLACE, 0, 0.4),
    Case("a neighbour on a stack page, one thread", "stack-neighbour", (), 0, 0.4),
    Case("a neighbour on a stack page, two threads", "stack-neighbour-threaded", (), 0, 0.4),
]
PROCMAP_QUERY_SINCE = [6, 11]


def baseline(case: Case) -> str:
    """Natively a store costs the same wherever it goes, unless threads contend for the line."""
    return case.kind if case.kind == "heap-shared" else UNIT.kind


def exactly(session: Session, case: Case) -> Numbers:
    numbers = session.execute([*session.recorder(*case.options), subject("access"), case.kind]).numbers()
    facts = session.facts()
    assert facts["kinds"]["watch"] > 0, "nothing was watched"
    expected = case.events_each * int(numbers["operations"])
    assert facts["accesses"] == expected, f"the trace has {facts['accesses']} accesses, not {expected}"
    assert facts["verified"], "the trace is not verified"
    return numbers


def arm_with_query(session: Session, count: int) -> Numbers:
    if [int(part) for part in re.findall(r"\d+", platform.release())[:2]] < PROCMAP_QUERY_SINCE:
        skip("this kernel has no PROCMAP_QUERY")
    return with_objects(session, "headers", count)


def keyless(session: Session) -> str:
    session.backends = ["mprotect"]
    objects, headers = (10_000, 2_000) if session.quick else (1_000_000, 20_000)
    variants: dict[str, Callable[[], Numbers]] = {}
    for case in STORES:
        variants[baseline(case)] = partial(native, session, baseline(case))
        variants[case.label] = partial(exactly, session, case)
    found = session.interleave({
        **variants,
        "native malloc": partial(native_heap, session, "watched"),
        "malloc": partial(recorded_heap, session, "watched", *ALLOC),
        "many objects": partial(with_objects, session, "one", objects),
        "native fork": partial(native_heap, session, "fork"),
        "fork": partial(recorded_heap, session, "fork", *ALLOC),
        "arming": partial(arm_with_query, session, headers),
        "arming without PROCMAP_QUERY": partial(with_objects, session, "headers", headers,
                                                [subject("no_procmap_query")]),
    })

    def added(name: str, native_name: str, label: str, target: Optional[float]) -> Cost:
        return Cost(label, found[name]["ns"] - found[native_name]["ns"], target)

    costs = [added(case.label, baseline(case), case.label, case.target) for case in STORES]
    costs += [added("malloc", "native malloc", "a watched `malloc` and its `free`", 10),
              added("many objects", UNIT.kind, f"a store to one of {objects:,} objects", 2.5)]
    unit = costs[0].added

    def against(label: str, name: str, base: str, key: str, target: float) -> list[str]:
        ns, ratio = found[name][key], found[name][key] / found[base][key]
        return [label, ns.text(), (ns / unit).text(), found[base][key].text(), ratio.text("×"),
                ratio.at_most(target, "×")]

    stores = table(["added cost of", "ns", "G", "target"], (cost.row(unit, "G") for cost in costs))
    return stores + "\n" + table(["time of", "ns", "G", "against, ns", "ratio", "target"], [
        against("`fork` with 100 MB of watched blocks, against the native one", "fork", "native fork", "wall_ns", 1.5),
        against(f"starting to watch {headers:,} objects without `PROCMAP_QUERY`, against with it",
                "arming without PROCMAP_QUERY", "arming", "arming_ns", 2)])
