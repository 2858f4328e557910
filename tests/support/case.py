"""The base class of tests that drive the command."""

import functools
import json
import tempfile
import unittest
from pathlib import Path
from typing import Any, Callable, Optional, Sequence, TypeVar

from .machine import BACKENDS
from .process import Result, ichnaea


class TestCase(unittest.TestCase):
    """Each test has an empty `folder`, in which the command runs, and so in which `trace` is its default file."""

    maxDiff = 4000
    backend: Optional[str] = None

    def setUp(self) -> None:
        super().setUp()
        folder = tempfile.TemporaryDirectory(prefix="ichnaea-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.trace = self.folder / "ichnaea.trace"

    def ichnaea(self, *arguments: object, **options: Any) -> Result:
        return ichnaea(*arguments, **{"cwd": self.folder, **options})

    @property
    def backend_options(self) -> list[str]:
        return ["--backend", self.backend] if self.backend else []

    def record(self, *arguments: object, **options: Any) -> Result:
        return self.ichnaea("record", *self.backend_options, *arguments, **options)

    def listed(self, *arguments: object) -> dict[str, Any]:
        """What `symbols` lists, by SPEC."""
        lines = self.ichnaea("symbols", "--json", *arguments).stdout.splitlines()
        return {item["spec"]: item for item in map(json.loads, lines)}

    def folder_contents(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}


Case = TypeVar("Case", bound=TestCase)


def on_each_backend(case: type[Case], backends: Sequence[str] = BACKENDS) -> type[Case]:
    """Replaces each test of the class with one for each backend that the machine has, which `record` then uses."""
    def with_backend(test: Callable[[Case], None], backend: str) -> Callable[[Case], None]:
        @functools.wraps(test)
        def bound(self: Case) -> None:
            self.backend = backend
            test(self)
        return bound

    for name, test in list(vars(case).items()):
        if name.startswith("test_"):
            delattr(case, name)
            for backend in backends:
                setattr(case, f"{name}_with_{backend}", with_backend(test, backend))
    return case
