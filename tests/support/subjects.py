"""Compiling the programs that tests trace, once for each state of their sources."""

import fcntl
import hashlib
import shutil
from pathlib import Path
from typing import Optional, Union

from .machine import skip
from .paths import BUILD, INCLUDE, SUBJECTS
from .process import run

DEFAULT_FLAGS = ["-g", "-O2", "-pthread", "-D_GNU_SOURCE", f"-I{INCLUDE}"]
CXX_DRIVERS = {"gcc": "g++", "clang": "clang++"}


def compile_subject(source: Union[str, Path], *flags: object, compiler: str = "gcc",
                    name: Optional[str] = None) -> Path:
    """Returns the built file, which other tests share: copy it before changing it.

    A relative `source` is in tests/cli/subjects, and a .cc file takes the C++ driver. `flags` follow the source and
    the defaults, so they may override those, and name further sources and libraries. The file is called `name`, or
    else after the source.
    """
    path = SUBJECTS / source
    driver = CXX_DRIVERS.get(compiler, compiler) if path.suffix == ".cc" else compiler
    if not shutil.which(driver):
        skip(f"{driver} is not installed")
    command = [driver, *DEFAULT_FLAGS, str(path), *map(str, flags)]
    folder = BUILD / "subjects" / hashlib.sha256(repr((command, name)).encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    output = folder / (name or path.stem)
    headers = [header for place in (path.parent, path.parent.parent, INCLUDE) for header in place.glob("*.h")]
    inputs = [path, *headers, *(flag for flag in flags if isinstance(flag, Path))]
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists() or output.stat().st_mtime_ns <= max(file.stat().st_mtime_ns for file in inputs):
            # Compilers leave side files, such as those of -gsplit-dwarf, in the working folder.
            run([*command, "-o", output], timeout=300, cwd=folder)
    return output
