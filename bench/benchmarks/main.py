"""The command line, and the writing of docs/performance.md."""

import argparse
import os
import platform
import re
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Callable

from support import BACKENDS, ICHNAEA, ROOT, RUNTIME, has_pkeys

from . import (heap_types, keyless, linking, local_variables, locks, long_recording, misuse, operations, races, reading,
               scale, services, starting, whole_runs)
from .session import Session
from .workloads import WORKLOADS

PAGE = ROOT / "docs" / "performance.md"
SECTIONS: dict[str, Callable[[Session], str]] = {section.__name__: section for section in [
    operations.access, operations.watchers, whole_runs.programs, services.servers, services.fuzzing, scale.objects,
    scale.depth, scale.heap, misuse.misuse, heap_types.types, keyless.keyless, local_variables.locals, locks.locks,
    long_recording.long, operations.timeline, starting.starting, linking.linking, services.attach, reading.reading,
    reading.huge, races.races]}
PROGRAMS = [*(workload.name for workload in WORKLOADS), *services.SERVERS]
USUAL_ROUNDS = 5


def processor() -> str:
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    virtual = "virtual " if "hypervisor" in facts["flags"].split() else ""
    return (f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']}) at "
            f"{float(facts['cpu MHz']) / 1000:.1f} GHz, {len(os.sched_getaffinity(0))} {virtual}cores")


def caption(session: Session, load: float) -> str:
    kernel = ".".join(platform.release().split(".")[:2])
    backends = f"{' and '.join(session.backends)} backend{'s' * (len(session.backends) != 1)}"
    return (f"*{backends}; {processor()}; Linux {kernel}, {' '.join(platform.libc_ver())}; "
            f"{session.rounds} round{'s' * (session.rounds != 1)}, load average {load:.1f} at the start.*\n")


def publish(name: str, text: str, chart: str) -> None:
    opening, closing = f"<!-- bench/run {name} -->\n", "<!-- end -->"
    before, found, rest = PAGE.read_text().partition(opening)
    if not found:
        sys.exit(f"bench: {PAGE} lacks the line {opening}")
    PAGE.write_text(before + opening + text + closing + rest.partition(closing)[2])
    if chart:
        PAGE.with_suffix(".svg").write_text(chart)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description="Measures an existing build, and prints tables.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; else all")
    parser.add_argument("-q", "--quick", action="store_true", help="one round, small sizes, no peers for whole runs")
    parser.add_argument("-p", "--program", action="append", choices=PROGRAMS, default=[], metavar="NAME",
                        help=f"in programs and servers, only this one of {', '.join(PROGRAMS)}; can be repeated")
    parser.add_argument("-b", "--backend", choices=BACKENDS, help="only this backend")
    parser.add_argument("--no-peers", action="store_true", help="no other tools beside whole runs")
    parser.add_argument("--prepare", type=Path, metavar="FOLDER",
                        help="only write the inputs of whole runs there, and print their commands, for a profiler")
    parser.add_argument("-r", "--rounds", type=int, help=f"how often each variant runs; else {USUAL_ROUNDS}")
    parser.add_argument("-w", "--write", action="store_true", help="put the results in docs/performance.md")
    arguments = parser.parse_args()
    for name in set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section '{name}'; choose from {', '.join(SECTIONS)}")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    is_partial = arguments.quick or arguments.program or arguments.backend or arguments.no_peers
    if arguments.write and (is_partial or (arguments.rounds or USUAL_ROUNDS) < USUAL_ROUNDS):
        parser.error(f"--write takes only full runs of at least {USUAL_ROUNDS} rounds")
    if arguments.write and "QEMU TCG" in processor():
        parser.error("--write needs a real processor")
    if not ICHNAEA.exists() or not RUNTIME.exists():
        parser.error(f"there is no build in {ICHNAEA.parent}; run make")
    return arguments


def make_session(folder: Path, arguments: argparse.Namespace) -> Session:
    return Session(folder, arguments.rounds or (1 if arguments.quick else USUAL_ROUNDS), arguments.quick,
                   [arguments.backend] if arguments.backend else BACKENDS, arguments.program,
                   has_peers=not (arguments.quick or arguments.no_peers))


def main() -> int:
    arguments = parse_arguments()
    if arguments.prepare:
        whole_runs.print_commands(make_session(arguments.prepare.resolve(), arguments))
        return 0
    if not has_pkeys():
        print("This machine has no protection keys: the figures are those of the mprotect backend.\n")
    failures = []
    load = os.getloadavg()[0]  # later it would mostly count the benchmarks' own threads
    for name in arguments.sections or SECTIONS:
        start = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="ichnaea-bench-") as folder:
            session = make_session(Path(folder), arguments)
            try:
                text = f"{SECTIONS[name](session)}\n{caption(session, load)}"
            except (unittest.SkipTest, AssertionError) as problem:
                session.report(name, problem)
                text = ""
        if text:
            print(f"## {name} ({time.monotonic() - start:.0f} s)\n\n{text}", flush=True)
        failures += [f"{name}: {failure}" for failure in session.failures]
        if arguments.write and text and not session.failures:
            publish(name, text, session.chart)
    if failures:
        print("bench: these failed, and their sections were not written:", *failures, sep="\n  ", file=sys.stderr)
    return 1 if failures else 0
