"""Running the variants of a measurement in turn, and timing commands."""

import contextlib
import os
import re
import resource
import shlex
import signal
import subprocess
import sys
import threading
import time
import unittest
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Callable, Iterable, Mapping, Optional, Sequence, TypeVar

from support import BACKENDS, ICHNAEA, ROOT, compile_subject, info

from .figures import Figure

Numbers = dict[str, float]
Words = Iterable[object]
Key = TypeVar("Key")
Variants = Mapping[str, Callable[[], Numbers]]
Results = dict[str, dict[str, Figure]]

LONGEST_RUN = 1800
SAMPLING_SECONDS = 0.01


class CutShort(Exception):
    """A run that used up its processor time."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


@dataclass
class Run:
    seconds: float
    elapsed: float
    output: Path

    def numbers(self) -> Numbers:
        pairs = re.findall(r"\b(\w+)=([\d.]+)", self.output.read_text(errors="replace"))
        return {name: float(number) for name, number in pairs}


def subject(name: str) -> Path:
    return compile_subject(ROOT / "bench" / "subjects" / f"{name}.c")


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def sample_until_end(pid: int, sample: Callable[[int], None]) -> None:
    """Leaves the process to be waited for."""
    while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        sample(pid)
        time.sleep(SAMPLING_SECONDS)


@dataclass
class Session:
    """It records with the first of its backends. `programs` narrows a section to those, unless it is empty."""
    folder: Path
    rounds: int
    quick: bool
    backends: Sequence[str] = BACKENDS
    programs: Sequence[str] = ()
    has_peers: bool = True
    failures: list[str] = field(default_factory=list)
    chart: str = ""

    @property
    def trace(self) -> Path:
        return self.folder / "ichnaea.trace"

    @property
    def backend(self) -> str:
        return self.backends[0]

    def wants(self, program: str) -> bool:
        return not self.programs or program in self.programs

    def recorder(self, *options: object) -> list[object]:
        self.trace.unlink(missing_ok=True)
        return [ICHNAEA, "record", "-q", "-o", self.trace, "--backend", self.backend, *options, "--"]

    def facts(self) -> dict[str, Any]:
        """A time counts only if the trace is complete."""
        facts = info(self.trace)
        assert facts["complete"], f"the trace is incomplete: {facts['reasons']}"
        facts["accesses"] = sum(facts["kinds"][kind] for kind in ("read", "write", "update"))
        return facts

    def execute(self, command: Words, *, limit: Optional[int] = None, output: Optional[Path] = None,
                sample: Optional[Callable[[int], None]] = None, status: int = 0) -> Run:
        """`seconds` is the processor time of the command and all its descendants. No process may use over `limit` s.

        `sample` is called with the command's pid, again and again while it runs.
        """
        def set_limit() -> None:
            if limit:
                resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))

        words = [str(word) for word in command]
        output = output or self.folder / "stdout"
        errors = self.folder / "stderr"
        with open(output, "w") as sink, open(errors, "w") as complaints:
            child = subprocess.Popen(words, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=sink, stderr=complaints,
                                     start_new_session=True, preexec_fn=set_limit)
        start = time.monotonic()
        watchdog = threading.Timer(LONGEST_RUN, kill_group, [child.pid])
        watchdog.start()
        try:
            if sample:
                sample_until_end(child.pid, sample)
            _, child.returncode, usage = os.wait4(child.pid, 0)
            elapsed = time.monotonic() - start
        finally:
            watchdog.cancel()
            kill_group(child.pid)
        seconds = usage.ru_utime + usage.ru_stime
        if limit and seconds >= 0.97 * limit:  # the kernel enforces the limit by a coarser clock
            raise CutShort(min(seconds, limit))
        assert os.waitstatus_to_exitcode(child.returncode) == status, (
            f"{shlex.join(words)} failed:\n{errors.read_text(errors='replace')[-2000:]}")
        return Run(seconds, elapsed, output)

    def report(self, what: object, problem: Exception) -> None:
        """What cannot run on this machine is no failure."""
        if isinstance(problem, unittest.SkipTest):
            print(f"bench: {what} is left out: {problem}", file=sys.stderr)
        else:
            print(f"bench: {what} FAILED: {problem}", file=sys.stderr)
            self.failures.append(str(what))

    def interleave(self, variants: Mapping[Key, Callable[[], Numbers]],
                   rounds: Optional[int] = None) -> dict[Key, dict[str, Figure]]:
        """Runs each variant once a round. One that is cut short, cannot run here or fails is not tried again."""
        results: dict[Key, dict[str, Figure]] = {key: defaultdict(Figure) for key in variants}
        remaining = dict(variants)
        for _ in range(rounds or self.rounds):
            for key, measure in list(remaining.items()):
                try:
                    for name, number in measure().items():
                        results[key][name].values.append(number)
                    continue
                except CutShort as cut:
                    results[key] = defaultdict(Figure, seconds=Figure([cut.seconds], is_lower_bound=True))
                except unittest.SkipTest as reason:
                    self.report(key, reason)
                except AssertionError as error:
                    self.report(key, error)
                    results[key] = defaultdict(lambda: Figure(absence="failed"))
                del remaining[key]
        return results

    def on_each_backend(self, common: Variants, traced: Callable[["Session"], Variants],
                        rounds: Optional[int] = None) -> dict[str, Results]:
        """Interleaves the common variants with each backend's traced ones. Every backend's results hold both."""
        own = {backend: traced(replace(self, backends=[backend])) for backend in self.backends}
        found = self.interleave({**common, **{f"{name} ({backend})": measure
                                              for backend in own for name, measure in own[backend].items()}}, rounds)
        return {backend: {**{name: found[name] for name in common},
                          **{name: found[f"{name} ({backend})"] for name in own[backend]}} for backend in own}
