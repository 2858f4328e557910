"""Running the command with a terminal as its output."""

import contextlib
import os
import pty
import threading
from typing import Any

from .process import ichnaea


def on_terminal(*arguments: object, **options: Any) -> str:
    """What the terminal received from standard output and error. Takes the options of run()."""
    outside, inside = pty.openpty()
    received = []

    def drain() -> None:
        with contextlib.suppress(OSError):  # EIO, once the other end is closed
            while piece := os.read(outside, 1 << 16):
                received.append(piece)

    reader = threading.Thread(target=drain)
    reader.start()
    environment = {"TERM": "xterm", "NO_COLOR": "", "ICHNAEA_PAGER": "", **options.pop("env", {})}
    try:
        ichnaea(*arguments, stdout=inside, stderr=inside, env=environment, **options)
    finally:
        os.close(inside)
        reader.join()
        os.close(outside)
    return b"".join(received).decode().replace("\r\n", "\n")
