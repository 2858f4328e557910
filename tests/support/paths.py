"""Where the checkout and its build are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ICHNAEA_BUILD", ROOT / "build")).resolve()
ICHNAEA = BUILD / "ichnaea"
RUNTIME = BUILD / "libichnaea.so"
INCLUDE = ROOT / "include"
SUBJECTS = ROOT / "tests" / "cli" / "subjects"
