"""What --locks costs: for one lock, for a million, and on a threaded server beside two other race detectors."""

from functools import partial
from pathlib import Path

from support import ROOT, compile_subject
from support.watchpoints import FIXED_LAYOUT

from .figures import backend_table, table
from .peers import need
from .session import Numbers, Results, Session, subject

STORES_TARGET = 3
SERVER_TARGET = 1.5
PEER_PATIENCE = 120
HELGRIND_SHARE = 20  # it gets this fraction of the requests
CHURN_THREADS = 1000


def one_lock(session: Session) -> str:
    def native(kind: str) -> Numbers:
        return session.execute([subject("locks"), kind]).numbers()

    def traced(on: Session, kind: str, counted: str, events_each: int) -> Numbers:
        numbers = on.execute([*on.recorder("--locks", "-w", "watched"), subject("locks"), kind]).numbers()
        assert on.facts()["kinds"][counted] >= events_each * numbers["operations"], "events are missing"
        return numbers

    def rows(results: Results) -> list[list[str]]:
        store, lock = (results[kind]["ns"] - results[f"native {kind}"]["ns"] for kind in ("store", "lock"))
        return [["a logged store", store.text(), "1.00", ""],
                ["an uncontended lock and unlock", lock.text(), (lock / store).text(),
                 (lock / store).at_most(STORES_TARGET)]]

    found = session.on_each_backend(
        {f"native {kind}": partial(native, kind) for kind in ("store", "lock")},
        lambda on: {"store": partial(traced, on, "store", "write", 1), "lock": partial(traced, on, "lock", "sync", 2)})
    return backend_table(["added cost of", "ns", "logged stores", "target"], found, rows)


def many_locks(session: Session) -> str:
    count = 50_000 if session.quick else 1_000_000

    def traced() -> Numbers:
        run = session.execute([*session.recorder("--locks", "-w", "watched"), subject("locks"), "churn",
                               CHURN_THREADS, count])
        facts = session.facts()
        assert facts["kinds"]["sync"] >= 4 * count, "events are missing"
        return {"seconds": run.seconds, "events": facts["events"], "bytes": session.trace.stat().st_size}

    found = session.interleave({"churn": traced})["churn"]
    return table(["recording and sealing", "events", "ns for each", "sealed bytes for each"],
                 [[f"{count:,} locks that come and go in {CHURN_THREADS:,} threads", found["events"].count(),
                   (found["seconds"] / found["events"] * 1e9).text(), (found["bytes"] / found["events"]).text()]])


def server(session: Session) -> str:
    requests = 20_000 if session.quick else 200_000
    program = subject("cache_server")

    def run(prefix: list[object], which: Path = program, share: int = 1) -> Numbers:
        result = session.execute([*prefix, which, requests // share], limit=PEER_PATIENCE)
        assert result.numbers()["requests"] == requests // share, "requests were lost"
        return {"seconds": result.seconds * share}

    def traced(on: Session, *options: str) -> Numbers:
        numbers = run(on.recorder("-w", "totals", *options))
        assert on.facts()["accesses"] >= requests, "events are missing"
        return numbers

    def sanitized() -> Numbers:
        # GCC 12's runtime cannot start under the widest address randomisation.
        return run([*FIXED_LAYOUT], compile_subject(ROOT / "bench/subjects/cache_server.c", "-fsanitize=thread"))

    def helgrind() -> Numbers:
        return run([need("valgrind"), "-q", "--tool=helgrind"], share=HELGRIND_SHARE)

    peers = {"ThreadSanitizer, rebuilt": sanitized, "Helgrind": helgrind} if session.has_peers else {}
    ours = {"`-w totals`": (), "`-w totals --locks`": ("--locks",)}
    found = session.on_each_backend({"native": partial(run, []), **peers},
                                    lambda on: {name: partial(traced, on, *options) for name, options in ours.items()})

    def row(results: Results, name: str) -> list[str]:
        ratio = results[name]["seconds"] / results["native"]["seconds"]
        return [name, ratio.text("×"), ratio.at_most(SERVER_TARGET if "--locks" in name else None, "×")]

    return backend_table(["the server under", "slowdown", "target"], found,
                         lambda results: [row(results, name) for name in ours],
                         [row(found[session.backend], name) for name in peers])


def locks(session: Session) -> str:
    return "\n".join(part(session) for part in (one_lock, many_locks, server))
