"""The base class of tests that drive the command."""

import tempfile
import unittest
from pathlib import Path
from typing import Any

from .process import Result, ichnaea


class TestCase(unittest.TestCase):
    """Each test has an empty `folder`, in which the command runs, and so in which `trace` is its default file."""

    maxDiff = 4000

    def setUp(self) -> None:
        super().setUp()
        folder = tempfile.TemporaryDirectory(prefix="ichnaea-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.trace = self.folder / "ichnaea.trace"

    def ichnaea(self, *arguments: object, **options: Any) -> Result:
        return ichnaea(*arguments, **{"cwd": self.folder, **options})

    def record(self, *arguments: object, **options: Any) -> Result:
        return self.ichnaea("record", *arguments, **options)
