"""Whole runs of real programs, sealing included, beside the peers."""

import math
import re
from functools import partial
from typing import Callable

from support import has_pkeys

from . import peers
from .chart import bar_chart
from .figures import Figure, geometric_mean, table
from .session import Numbers, Session
from .workloads import WORKLOADS, Workload

# A run is stopped when it has taken this many times the native one.
PATIENCE = 12
PATIENCE_WITH_DEFAULTS = 40
OURS = "Ichnaea"
MPROTECT = "`--backend mprotect`"
COLUMNS = [OURS, "`--no-patch`", MPROTECT, "perf, counting", "gdb", "Valgrind, no tool"]
NOT_APPLICABLE = "n/a"


class Contest:
    def __init__(self, session: Session, workload: Workload) -> None:
        self.session = session
        self.workload = workload
        self.command: list[str] = []
        self.expected: list[bytes] = []
        self.native_seconds = 0.0

    def output(self) -> list[bytes]:
        path = self.session.folder / self.workload.output
        found = re.findall(self.workload.stable_part, path.read_bytes())
        path.unlink()
        assert found, "the program gave no result"
        return found

    def native(self) -> Numbers:
        if not self.command:
            self.command = self.workload.prepare(self.session.folder)
            self.session.execute(self.command)  # brings its files into memory
        self.native_seconds = self.session.execute(self.command).seconds
        self.expected = self.output()
        return {"seconds": self.native_seconds}

    def under(self, prefix: Callable[[], list[object]], patience: int = PATIENCE) -> Numbers:
        if not self.command:
            return {}
        limit = math.ceil(self.native_seconds * (5 if self.session.quick else patience))
        return {"seconds": self.session.execute([*prefix(), *self.command], limit=limit).seconds}

    def under_peer(self, prefix: Callable[[], list[object]]) -> Numbers:
        """gdb adds its own words to the output, and succeeds whatever became of the program."""
        numbers = self.under(prefix)
        if numbers:
            output = b"".join(self.output())
            assert all(part in output for part in self.expected), "the output is not the native one"
        return numbers

    def traced(self, *options: str) -> Numbers:
        numbers = self.under(lambda: self.session.recorder(self.workload.option, self.workload.spec, *options),
                             PATIENCE if options else PATIENCE_WITH_DEFAULTS)
        if numbers:
            assert self.output() == self.expected, "the output is not the native one"
            facts = self.session.facts()
            assert facts["accesses"] > 0, "the object was never touched"
            numbers.update(events=facts["events"], traps=facts["traps"], bytes=self.session.trace.stat().st_size)
        return numbers

    def variants(self) -> dict[str, Callable[[], Numbers]]:
        def watching(peer: Callable[[str, str], list[object]]) -> Numbers:
            return self.under_peer(lambda: peer(self.command[0], self.workload.spec))

        variants: dict[str, Callable[[], Numbers]] = {"native": self.native, OURS: self.traced}
        if not self.session.quick:
            variants["`--no-patch`"] = partial(self.traced, "--no-patch")
            variants["Valgrind, no tool"] = partial(self.under_peer, peers.valgrind)
            if has_pkeys():
                variants[MPROTECT] = partial(self.traced, "--backend", "mprotect")
            if self.workload.fits_watchpoint:
                variants["perf, counting"] = partial(watching, peers.perf_counting)
                variants["gdb"] = partial(watching, peers.gdb_watching)
        return variants


def programs(session: Session) -> str:
    ratios: dict[str, dict[str, Figure]] = {}
    details = []
    for workload in WORKLOADS:
        variants = Contest(session, workload).variants()
        found = session.interleave({(workload.name, column): measure for column, measure in variants.items()})
        native = found.pop((workload.name, "native"))["seconds"]
        ratios[workload.name] = {column: figures["seconds"] / native for (_, column), figures in found.items()}
        ours = found[workload.name, OURS]
        details.append([workload.name, f"`{workload.option} {workload.spec}`", native.text(), ours["events"].count(),
                        ours["traps"].count(), (ours["bytes"] / 1024).count()])

    columns = [column for column in COLUMNS if column in ratios["cc1"]]
    like_specint = [ratios[workload.name] for workload in WORKLOADS if workload.is_like_specint]
    mean = "geometric mean, without bash and python3"
    session.chart = bar_chart(f"Processor time against a native run, {session.backend} backend", ratios, columns)
    ratios[mean] = {column: geometric_mean([row[column] for row in like_specint])
                    for column in columns if all(column in row for row in like_specint)}
    targets = {mean: 1.10, **{workload.name: workload.target for workload in WORKLOADS if workload.target}}
    rows = ([name, *(row[column].text("×") if column in row else NOT_APPLICABLE for column in columns),
             row[OURS].at_most(targets[name], "×") if name in targets else ""]
            for name, row in ratios.items())
    return (table(["program", *columns, "target"], rows) + "\n" +
            table(["program", "watched", "native seconds", "events", "traps", "sealed KiB"], details))
