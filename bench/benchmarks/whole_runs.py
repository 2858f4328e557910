"""The tables and the chart of whole runs, which include start-up and sealing."""

import shlex
import unittest
from dataclasses import replace
from typing import Mapping

from support import skip

from .chart import bar_chart
from .contest import MEMCHECK, PERF, Contest
from .figures import Figure, backend_table, geometric_mean, table
from .session import Results, Session
from .workloads import WORKLOADS, Workload

MEAN = "geometric mean of the SPEC-like programs"
MEAN_TARGET = 1.2
HEAP_EVENT_TARGET = 10  # in F, of elapsed time
Runs = dict[Workload, Results]  # of one backend


def slowdowns(runs: Runs, clock: str) -> dict[str, Figure]:
    """By the program's name, and with the mean if none of its programs is missing."""
    ratios = {workload.name: results[workload.name][clock] / results["native"][clock]
              for workload, results in runs.items()}
    like_specint = [workload.name for workload in WORKLOADS if workload.is_like_specint]
    if all(name in ratios for name in like_specint):
        ratios[MEAN] = geometric_mean([ratios[name] for name in like_specint])
    return ratios


def slowdown_rows(runs: Runs) -> list[list[str]]:
    targets = {MEAN: MEAN_TARGET, **{workload.name: workload.target for workload in runs if workload.target}}
    elapsed = slowdowns(runs, "elapsed")
    return [[name, ratio.text("×"), elapsed[name].text("×"), ratio.at_most(targets.get(name), "×")]
            for name, ratio in slowdowns(runs, "seconds").items()]


def event_row(workload: Workload, results: Results) -> list[str]:
    traced = results[workload.name]
    processor, elapsed = ((traced[clock] - results["native"][clock]) * 1e9 / traced["events"]
                          for clock in ("seconds", "elapsed"))
    floors = elapsed / results["floor"]["ns"]
    return [workload.name, traced["traps"].count(), processor.text(), elapsed.text(), floors.text(),
            floors.at_most(HEAP_EVENT_TARGET if workload.is_on_heap else None, " F")]


def object_row(workload: Workload, results: Results) -> list[str]:
    traced = results[workload.name]
    return [workload.name, workload.object_name, f"`{' '.join(workload.options)}`", traced["events"].count(),
            (traced["bytes"] / 1024).count(), results["native"]["seconds"].text()]


def compare_with_peers(session: Session, found: Mapping[str, Runs], peers: Mapping[str, Mapping[str, Figure]]) -> str:
    ours = {f"Ichnaea, {backend}": slowdowns(runs, "seconds") for backend, runs in found.items()}
    columns = [*ours, PERF, MEMCHECK]
    groups = {name: {**{column: ratios[name] for column, ratios in ours.items()}, **others}
              for name, others in peers.items()}
    session.chart = bar_chart("Processor time against a native run", groups, columns)
    return table(["program", *columns], ([name, *(group.get(column, Figure()).text("×") for column in columns)]
                                         for name, group in groups.items()))


def wanted_workloads(session: Session) -> list[Workload]:
    return [workload for workload in WORKLOADS if session.wants(workload.name)]


def programs(session: Session) -> str:
    found: dict[str, Runs] = {backend: {} for backend in session.backends}
    peers = {}
    for workload in wanted_workloads(session):
        try:
            contest = Contest(session, workload)
        except (unittest.SkipTest, AssertionError) as problem:
            session.report(workload.name, problem)
            continue
        for backend, results in contest.measure().items():
            found[backend][workload] = results
        if session.has_peers:
            peers[workload.name] = contest.measure_peers()
    first = found[session.backend] or skip("it has no program to run")
    return "\n".join([
        table(["program", "object", "watched by", "events", "sealed KiB", "native seconds"],
              (object_row(*run) for run in first.items())),
        backend_table(["program", "processor time", "elapsed time", "target, in processor time"], found, slowdown_rows),
        backend_table(["added to each event of", "traps in all", "ns of processor time", "ns elapsed", "F elapsed",
                       "target"], found, lambda runs: [event_row(*run) for run in runs.items()]),
        *([compare_with_peers(session, found, peers)] if peers else [])])


def print_commands(session: Session) -> None:
    for workload in wanted_workloads(session):
        folder = session.folder / workload.name
        folder.mkdir(parents=True, exist_ok=True)
        recorder = replace(session, folder=folder).recorder(*workload.options)
        print(f"cd {shlex.quote(str(folder))} && {shlex.join(map(str, [*recorder, *workload.prepare(folder)]))}")
