"""One whole program, run natively, traced and under the peers, with its output checked each time."""

import re
from functools import partial
from typing import Callable, Optional

from . import peers
from .costs import floor
from .figures import Figure
from .session import Numbers, Results, Session
from .workloads import Workload

# A run is stopped when one of its processes has had so many seconds of processor time.
TRACED_PATIENCE = 30
PEER_PATIENCE = 12
MEMCHECK = "Memcheck"
PERF = "perf, counting"


class Contest:
    def __init__(self, session: Session, workload: Workload) -> None:
        """A first run brings the program's files into memory, and gives the output that the others must match."""
        self.session = session
        self.workload = workload
        self.command = workload.prepare(session.folder)
        session.execute(self.command)
        self.expected = self.output()

    def output(self) -> list[bytes]:
        path = self.session.folder / self.workload.output
        found = re.findall(self.workload.stable_part, path.read_bytes())
        path.unlink()
        assert found, "the program gave no result"
        return found

    def run(self, prefix: list[object], limit: Optional[int] = None) -> Numbers:
        result = self.session.execute([*prefix, *self.command], limit=limit)
        assert self.output() == self.expected, "the output is not the native one"
        return {"seconds": result.seconds, "elapsed": result.elapsed}

    def traced(self, on: Session) -> Numbers:
        numbers = self.run(on.recorder(*self.workload.options), TRACED_PATIENCE)
        facts = on.facts()
        assert facts["accesses"] > 0, "the object was never touched"
        return {**numbers, "events": facts["events"], "traps": facts["traps"], "bytes": on.trace.stat().st_size}

    def measure(self) -> dict[str, Results]:
        """Each backend's results hold "floor", "native" and the program's name."""
        return self.session.on_each_backend(
            {"floor": partial(floor, self.session), "native": partial(self.run, [])},
            lambda on: {self.workload.name: partial(self.traced, on)})

    def measure_peers(self) -> dict[str, Figure]:
        """Their slowdowns, in processor time. Memcheck is so slow that it has one round."""
        def against_native(peer: str, prefix: Callable[[], list[object]], rounds: int) -> Figure:
            found = self.session.interleave({"native": partial(self.run, []),
                                             peer: lambda: self.run(prefix(), PEER_PATIENCE)}, rounds)
            return found[peer]["seconds"] / found["native"]["seconds"]

        slowdowns = {MEMCHECK: against_native(MEMCHECK, peers.memcheck, 1)}
        if self.workload.fits_watchpoint:
            counting = partial(peers.perf_counting, self.command[0], self.workload.options[-1])
            slowdowns[PERF] = against_native(PERF, counting, self.session.rounds)
        return slowdowns
