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
import unittest
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Iterable, Mapping, Optional, TypeVar

from support import ICHNAEA, ROOT, compile_subject, has_pkeys, info

from .figures import Figure

Numbers = dict[str, float]
Words = Iterable[object]
Key = TypeVar("Key")

LONGEST_RUN = 1800


class CutShort(Exception):
    """A run that used up its processor time."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


@dataclass
class Run:
    seconds: float
    output: Path

    def numbers(self) -> Numbers:
        pairs = re.findall(r"\b(\w+)=([\d.]+)", self.output.read_text(errors="replace"))
        return {name: float(number) for name, number in pairs}


def subject(name: str) -> Path:
    return compile_subject(ROOT / "bench" / "subjects" / f"{name}.c")


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


@dataclass
class Session:
    folder: Path
    rounds: int
    quick: bool
    failures: list[str] = field(default_factory=list)
    chart: str = ""
    forced_backend: Optional[str] = None

    @property
    def trace(self) -> Path:
        return self.folder / "ichnaea.trace"

    @property
    def backend(self) -> str:
        return self.forced_backend or ("pkey" if has_pkeys() else "mprotect")

    def recorder(self, *options: object) -> list[object]:
        self.trace.unlink(missing_ok=True)
        backend = ["--backend", self.forced_backend] if self.forced_backend else []
        return [ICHNAEA, "record", "-q", "-o", self.trace, *backend, *options, "--"]

    def facts(self) -> dict[str, Any]:
        """A time counts only if the trace is complete."""
        facts = info(self.trace)
        assert facts["complete"], f"the trace is incomplete: {facts['reasons']}"
        facts["accesses"] = sum(facts["kinds"][kind] for kind in ("read", "write", "update"))
        return facts

    def execute(self, command: Words, *, limit: Optional[int] = None, input: Optional[Path] = None,
                output: Optional[Path] = None, env: Optional[Mapping[str, str]] = None) -> Run:
        """The time is the processor time of the command and all its descendants. No process may use over `limit` s."""
        def set_limit() -> None:
            if limit:
                resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))

        words = [str(word) for word in command]
        output = output or self.folder / "stdout"
        errors = self.folder / "stderr"
        with open(input or os.devnull) as source, open(output, "w") as sink, open(errors, "w") as complaints:
            child = subprocess.Popen(words, cwd=self.folder, stdin=source, stdout=sink, stderr=complaints,
                                     env={**os.environ, **(env or {})}, start_new_session=True, preexec_fn=set_limit)
        watchdog = threading.Timer(LONGEST_RUN, kill_group, [child.pid])
        watchdog.start()
        try:
            _, child.returncode, usage = os.wait4(child.pid, 0)
        finally:
            watchdog.cancel()
            kill_group(child.pid)
        seconds = usage.ru_utime + usage.ru_stime
        if limit and seconds >= 0.97 * limit:  # the kernel enforces the limit by a coarser clock
            raise CutShort(min(seconds, limit))
        assert child.returncode == 0, f"{shlex.join(words)} failed:\n{errors.read_text(errors='replace')[-2000:]}"
        return Run(seconds, output)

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
                    print(f"bench: {key} is not measured: {reason}", file=sys.stderr)
                except AssertionError as error:
                    print(f"bench: {key} FAILED: {error}", file=sys.stderr)
                    self.failures.append(str(key))
                    results[key] = defaultdict(lambda: Figure(absence="failed"))
                del remaining[key]
        return results
