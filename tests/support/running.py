"""Programs and recorders that run beside a test, and are ended with it."""

import contextlib
import os
import select
import signal
import subprocess
import time
from pathlib import Path
from typing import IO, Any, Callable, Optional

from .case import TestCase
from .machine import skip
from .paths import ICHNAEA
from .process import TIMEOUT
from .subjects import compile_subject
from .traces import events, info, value


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain until {what}"
        time.sleep(0.005)


def status_of(pid: int, key: str) -> str:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(line.split(":")[1].strip() for line in lines if line.startswith(key + ":"))


def read_line(stream: Optional[IO[bytes]]) -> str:
    assert stream is not None
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([stream], [], [], TIMEOUT)[0], f"no line came, only {line!r}"
        byte = stream.read(1)
        if not byte:
            break
        line += byte
    return line.decode(errors="replace")


class Running(subprocess.Popen[bytes]):
    """In a session of its own, with pipes. `subject_pid` is the process that said "ready PID"."""

    subject_pid = 0

    def __init__(self, *command: object, **options: Any) -> None:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        super().__init__([str(word) for word in command], bufsize=0, start_new_session=True, **{**pipes, **options})

    def await_ready(self) -> "Running":
        words = read_line(self.stdout).split()
        assert words[:1] == ["ready"], f"{self.args!r} did not start: {self.communicate(timeout=TIMEOUT)}"
        self.subject_pid = int(words[1])
        return self

    def tell(self, order: str) -> None:
        assert self.stdin is not None
        self.stdin.write(order.encode() + b"\n")

    def answer(self) -> str:
        line = read_line(self.stdout)
        assert line.endswith("done\n"), f"{line!r}, then {self.communicate(timeout=TIMEOUT)} and {self.returncode}"
        return line

    def ask(self, order: str) -> str:
        self.tell(order)
        return self.answer()

    def await_message(self, wanted: str) -> str:
        """Returns standard error, up to the line that has `wanted`."""
        said = ""
        while wanted not in said:
            line = read_line(self.stderr)
            assert line, f"no {wanted!r} in: {said}"
            said += line
        return said

    def finish(self, number: Optional[int] = None, status: int = 0) -> str:
        """Sends the signal or ends the input, and returns the rest of standard error."""
        if number is not None:
            self.send_signal(number)
        said = self.communicate(timeout=TIMEOUT)[1].decode(errors="replace")
        assert self.returncode == status, f"{self.args!r} gave {self.returncode}: {said}"
        return said

    def discard(self) -> None:
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        self.__exit__(None, None, None)


class LiveTest(TestCase):
    def start(self, *command: object, **options: Any) -> Running:
        running = Running(*command, **{"cwd": self.folder, **options})
        self.addCleanup(running.discard)
        return running

    def start_subject(self, source: str, *arguments: object, **options: Any) -> Running:
        return self.start(compile_subject(source), *arguments, **options).await_ready()

    def start_recorded(self, source: str, *options: object) -> Running:
        return self.start(ICHNAEA, "record", *self.backend_options, *options, "--",
                          compile_subject(source)).await_ready()

    def start_attaching(self, pid: int, *options: object) -> Running:
        return self.start(ICHNAEA, "record", *self.backend_options, "-p", pid, *options)

    def attach(self, pid: int, *options: object) -> Running:
        recorder = self.start_attaching(pid, *options)
        recorder.await_message("attached to process")
        return recorder

    def written(self, *filters: object) -> list[int]:
        return [value(event["new"], signed=True) for event in events(self.trace, "--kind", "write", *filters)]

    def assert_whole(self) -> None:
        facts = info(self.trace)
        self.assertEqual((facts["reasons"], facts["complete"], facts["verified"]), ([], True, True))


class AttachTest(LiveTest):
    def setUp(self) -> None:
        super().setUp()
        scope = Path("/proc/sys/kernel/yama/ptrace_scope")
        if scope.exists() and int(scope.read_text()) > (2 if os.geteuid() == 0 else 0):
            skip("Yama forbids attaching")
