"""What this machine can do. A test that needs what it lacks reports a skip."""

import ctypes
import functools
import shutil
import unittest
from pathlib import Path
from typing import Any, Callable, NoReturn


def skip(reason: str) -> NoReturn:
    raise unittest.SkipTest(reason)


@functools.cache
def has_pkeys() -> bool:
    libc = ctypes.CDLL(None)
    key = libc.pkey_alloc(0, 0)
    if key < 0:
        return False
    libc.pkey_free(key)
    return cpu_has("ospke")


@functools.cache
def cpu_has(flag: str) -> bool:
    """Takes a flag as /proc/cpuinfo spells it."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return any(line.startswith("flags") and flag in line.split() for line in lines)


BACKENDS = ("pkey", "mprotect") if has_pkeys() else ("mprotect",)


def needs_pkeys(test: Callable[..., Any]) -> Callable[..., Any]:
    return unittest.skipUnless(has_pkeys(), "no memory protection keys")(test)


def needs_program(name: str) -> Callable[..., Any]:
    return unittest.skipUnless(shutil.which(name), f"{name} is not installed")
