"""--misuse on every block of three interpreters, beside Memcheck."""

import unittest
from functools import partial

from . import peers
from .contest import MEMCHECK, Contest
from .figures import table
from .session import Numbers, Session
from .workloads import WORKLOADS

PROGRAMS = ("Lua", "sqlite3", "perl")
TARGET = 0.5  # of Memcheck's time
PATIENCE = 120
MODES = {"`--misuse`": (), "with `--in-place`": ("--in-place",)}


def traced(contest: Contest, *options: str) -> Numbers:
    numbers = contest.run(contest.session.recorder("--misuse", *options), PATIENCE)
    facts = contest.session.facts()
    assert facts["events"] == 0, "misuse was reported"
    assert facts["traps"] > 0, "nothing was watched"
    return numbers


def run_memcheck(contest: Contest) -> Numbers:
    return contest.run(peers.memcheck(), PATIENCE) if contest.session.has_peers else {}


def misuse(session: Session) -> str:
    # Only this backend has the fast path, so `record` takes it on any machine.
    session.backends = ["mprotect"]
    rows = []
    for workload in (workload for workload in WORKLOADS if workload.name in PROGRAMS and session.wants(workload.name)):
        try:
            contest = Contest(session, workload)
        except (unittest.SkipTest, AssertionError) as problem:
            session.report(workload.name, problem)
            continue
        found = session.interleave({"native": partial(contest.run, []),
                                    **{mode: partial(traced, contest, *options) for mode, options in MODES.items()},
                                    MEMCHECK: partial(run_memcheck, contest)})
        slowdowns = [found[name]["seconds"] / found["native"]["seconds"] for name in (*MODES, MEMCHECK)]
        share = slowdowns[0] / slowdowns[-1]
        rows.append([workload.name, *(ratio.text("×") for ratio in slowdowns), share.text(), share.at_most(TARGET)])
    return table(["program", *MODES, MEMCHECK, "share of Memcheck's time", "target"], rows)
