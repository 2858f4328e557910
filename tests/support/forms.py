"""The ways in which a C program can be linked."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Union

from .paths import BUILD
from .subjects import compile_subject

MUSL_LIBRARIES = Path("/usr/lib/x86_64-linux-musl")


def kernel_headers() -> Path:
    """A folder with the kernel's headers and SystemTap's, and none of glibc's."""
    folder = BUILD / "subjects" / "kernel-headers"
    (folder / "sys").mkdir(parents=True, exist_ok=True)
    for parent, names in (("/usr/include", ["linux", "asm-generic"]),
                          ("/usr/include/x86_64-linux-gnu", ["asm", "sys/sdt.h", "sys/sdt-config.h"])):
        for name in names:
            with contextlib.suppress(FileExistsError):
                (folder / name).symlink_to(Path(parent, name))
    return folder


@dataclass(frozen=True)
class Form:
    name: str
    is_static: bool = False
    is_musl: bool = False
    flags: tuple[str, ...] = ()

    def compile(self, source: Union[str, Path], *flags: object, compiler: Optional[str], name: Optional[str]) -> Path:
        if self.is_musl:
            return compile_subject(source, *flags, f"-idirafter{kernel_headers()}", compiler="musl-gcc", name=name)
        return compile_subject(source, *flags, compiler=compiler, name=name)

    def build(self, source: Union[str, Path], *flags: object, compiler: Optional[str] = None) -> Path:
        """As compile_subject."""
        marks = ["-DSTATIC_PROGRAM"] if self.is_static else []
        return self.compile(source, *flags, *self.flags, *marks, compiler=compiler, name=None)

    def build_library(self, source: Union[str, Path], name: str) -> Path:
        return self.compile(source, "-shared", "-fPIC", compiler=None, name=name)


DYNAMIC = Form("dynamic")
STATIC = Form("static", is_static=True, flags=("-static",))
STATIC_PIE = Form("static_pie", is_static=True, flags=("-static-pie",))
MUSL = Form("musl", is_musl=True)
MUSL_STATIC = Form("musl_static", is_static=True, is_musl=True, flags=("-static",))
# musl-gcc does not know -static-pie.
MUSL_STATIC_PIE = Form("musl_static_pie", is_static=True, is_musl=True, flags=(
    "-nostartfiles", *(str(MUSL_LIBRARIES / name) for name in ("rcrt1.o", "crti.o", "crtn.o")),
    "-Wl,-Bstatic,-pie,--no-dynamic-linker,--eh-frame-hdr"))
OTHER_FORMS = [STATIC, STATIC_PIE, MUSL, MUSL_STATIC, MUSL_STATIC_PIE]
