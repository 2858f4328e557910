"""Compiling the programs that tests trace, once for each state of their sources."""

import contextlib
import fcntl
import hashlib
import shutil
from pathlib import Path
from typing import Iterator, Optional, Union

from .machine import skip
from .paths import BUILD, INCLUDE, SUBJECTS
from .process import run

DEFAULT_FLAGS = ["-g", "-O2", "-pthread", "-D_GNU_SOURCE", f"-I{INCLUDE}"]
CXX_DRIVERS = {"gcc": "g++", "clang": "clang++"}
OTHER_LANGUAGES = {".rs": "rustc", ".f90": "gfortran", ".go": "go"}
GO_ENVIRONMENT = {"GOCACHE": str(BUILD / "subjects" / "go-cache"), "GOPATH": str(SUBJECTS / "go"), "GO111MODULE": "off",
                  "GOPROXY": "off", "GOTOOLCHAIN": "local", "GOFLAGS": "", "CGO_ENABLED": "1"}


def source_line(source: Union[str, Path], text: str) -> int:
    """The number of the first line that has the text. A relative `source` is in tests/cli/subjects."""
    lines = (SUBJECTS / source).read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if text in line)


def compile_subject(source: Union[str, Path], *flags: object, compiler: Optional[str] = None,
                    name: Optional[str] = None) -> Path:
    """Returns the built file, which other tests share: copy it before changing it.

    A relative `source` is in tests/cli/subjects. Its suffix gives the language: C and C++ (.cc) are optimised, and
    Rust, Fortran (.f90) and Go are built as their compilers do by default, with debug info.
    `flags` follow the defaults, so they may override those, and name further sources and libraries. The file is called
    `name`, or else after the source.
    """
    path = SUBJECTS / source
    driver = OTHER_LANGUAGES.get(path.suffix, "gcc") if compiler is None else compiler
    driver = CXX_DRIVERS.get(driver, driver) if path.suffix == ".cc" else driver
    if path.suffix == ".go":
        before, after = [driver, "build", *map(str, flags)], [str(path)]
    else:
        defaults = {".rs": ["-g", "--edition=2021"], ".f90": ["-g"]}.get(path.suffix, DEFAULT_FLAGS)
        before, after = [driver, *defaults, str(path), *map(str, flags)], []
    folder = folder_for([*before, *after], name)
    output = folder / (name or path.stem)
    headers = [header for place in (path.parent, path.parent.parent, INCLUDE) for header in place.glob("*.h")]
    inputs = [path, *headers, *(flag for flag in flags if isinstance(flag, Path))]
    with locked(folder):
        if not output.exists() or output.stat().st_mtime_ns <= max(file.stat().st_mtime_ns for file in inputs):
            # Compilers leave side files, such as those of -gsplit-dwarf, in the working folder.
            run([*before, "-o", output, *after], timeout=300, cwd=folder, env=GO_ENVIRONMENT)
    return output


def marked_as_packed(program: Path, folder: Path) -> Path:
    """A copy of a static program with UPX's mark behind its program headers. It still runs, but is never traced."""
    image = bytearray(program.read_bytes())
    mark = int.from_bytes(image[32:40], "little") + 56 * int.from_bytes(image[56:58], "little") + 4
    image[mark:mark + 4] = b"UPX!"
    copy = folder / f"packed-{program.name}"
    copy.write_bytes(image)
    copy.chmod(0o755)
    return copy


def cargo_subject(source: Union[str, Path], *, release: bool = False) -> Path:
    """Has cargo build a Rust source as a package of that name. A release build keeps its debug info."""
    path = SUBJECTS / source
    command = ["cargo", "build", "--offline", "--quiet", "--target-dir", "target", *(["--release"] if release else [])]
    folder = folder_for(command, str(path))
    with locked(folder):
        (folder / "Cargo.toml").write_text(
            f'[package]\nname = "{path.stem}"\nversion = "0.1.0"\nedition = "2021"\n[workspace]\n'
            f'[[bin]]\nname = "{path.stem}"\npath = "{path}"\n[profile.release]\ndebug = true\n')
        run(command, timeout=300, cwd=folder)
    return folder / "target" / ("release" if release else "debug") / path.stem


def rust_compilers() -> list[str]:
    """The rustc on the PATH, and Debian's if that is another: their debug info differs."""
    found = [path for path in (shutil.which("rustc"), shutil.which("/usr/bin/rustc")) if path]
    return list({Path(path).resolve(): path for path in found}.values()) or skip("rustc is not installed")


def folder_for(command: list[str], name: Optional[str]) -> Path:
    if not shutil.which(command[0]):
        skip(f"{command[0]} is not installed")
    folder = BUILD / "subjects" / hashlib.sha256(repr((command, name)).encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
