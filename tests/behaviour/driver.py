"""Builds a behaviour test as its opening comment says, runs it natively and traced, and checks the trace."""

import functools
import re
import resource
import shlex
from pathlib import Path
from typing import Any, Optional

from patterns import check_statements, key_matches
from support import BACKENDS, Result, compile_subject, cpu_has, events, ichnaea, info, run, skip
from support.forms import DYNAMIC, Form
from support.invariants import check_history, check_timeline
from support.traces import Event

FOLDER = Path(__file__).resolve().parent
EXIT_SKIP = 77
ALL_MODES = {
    "patched": ["--backend", "pkey"],
    "no_patch": ["--backend", "pkey", "--no-patch"],
    "mprotect": ["--backend", "mprotect"],
    "mprotect_no_patch": ["--backend", "mprotect", "--no-patch"],
}
MODES = {mode: options for mode, options in ALL_MODES.items() if options[1] in BACKENDS}
PATCHED = {"pkey": "patched", "mprotect": "mprotect"}
UNPATCHED = {"pkey": "no_patch", "mprotect": "mprotect_no_patch"}
DIRECTIVES = ("record", "compile", "link", "load", "preload", "needs", "status", "info", "reason", "summary",
              "history", "varies", "traps", "dynamic", "glibc")
# Under glibc's dynamic linker a recording starts after these.
START_UP = """
@any write stack=_dl_relocate_static_pie,...
@any write stack=_start_c,...
@any write stack=...,_dl_allocate_tls_init,__libc_start_main,...
@any write stack=...,__dls3,...
@any syscall stack=...,_dl_non_dynamic_init,...
@any syscall stack=...,__dls3,...
"""


def forbid_core_dumps() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))


def own_output(result: Result) -> list[str]:
    return [line for line in result.stdout.splitlines() if not line.startswith("@")]


def build_subject(name: str, *flags: str) -> Path:
    return compile_subject(FOLDER / "subjects" / f"{name}.c", *flags)


def build_library(name: str, form: Form = DYNAMIC) -> Path:
    return form.build_library(FOLDER / "libraries" / f"{name}.c", name=f"lib{name}.so")


class Behaviour:
    def __init__(self, name: str, *flags: str, compiler: str = "gcc", form: Form = DYNAMIC) -> None:
        self.source = FOLDER / name
        self.flags = flags
        self.compiler = compiler
        self.form = form
        comment = self.source.read_text().partition("*/")[0]
        self.directives = dict(re.findall(r"^ \* ([a-z]+): (.*)$", comment, re.MULTILINE))
        # Flags may take several lines.
        self.directives["record"] = " ".join(re.findall(r"^ \* record: (.*)$", comment, re.MULTILINE))
        unknown = set(self.directives) - set(DIRECTIVES)
        assert not unknown, f"{name} has unknown directives: {unknown}"
        self.status = int(self.directives.get("status", 0))
        self.native: Optional[Result] = None

    def words(self, directive: str) -> list[str]:
        return shlex.split(self.directives.get(directive, ""))

    @property
    def modes(self) -> list[str]:
        return [mode for mode in MODES if "pkey" in MODES[mode] or "pkeys" not in self.words("needs")]

    @property
    def obstacle(self) -> Optional[str]:
        """Why the program cannot be tested in its form, or None."""
        if self.form.is_static and "link" in self.directives:
            return "it is linked against a library"
        if self.form != DYNAMIC and "preload" in self.directives:
            return "the library would be preloaded into the recorder too, so both must be linked alike"
        if self.form.is_static and self.form.is_musl and "load" in self.directives:
            return "a static musl has no dlopen"
        if self.form.is_musl and self.source.suffix == ".cc":
            return "there is no C++ library for musl"
        return (self.directives.get("dynamic") if self.form.is_static else None) or \
            (self.directives.get("glibc") if self.form.is_musl else None)

    def libraries(self, directive: str) -> list[Path]:
        return [build_library(name, self.form) for name in self.words(directive)]

    @functools.cached_property
    def command(self) -> list[object]:
        for flag in set(self.words("needs")) - {"pkeys"}:
            if not cpu_has(flag):
                skip(f"the CPU lacks {flag}")
        flags = ["-Wall", "-Wextra", "-fno-optimize-sibling-calls", *self.words("compile"), *self.flags]
        program = self.form.build(self.source, *flags, *self.libraries("link"), compiler=self.compiler)
        return [program, *self.libraries("load")]

    @property
    def environment(self) -> dict[str, str]:
        return {"LD_PRELOAD": str(library) for library in self.libraries("preload")}

    def run_natively(self, folder: Path) -> Result:
        if not self.native:
            self.native = run(self.command, status=None, cwd=folder, env=self.environment, preexec_fn=forbid_core_dumps)
        if self.native.returncode == EXIT_SKIP:
            skip(self.native.stderr.strip())
        assert self.native.returncode == self.status, f"natively: {self.native}"
        return self.native

    def record(self, mode: str, folder: Path) -> Result:
        """Leaves ichnaea.trace in the folder, having checked that the program behaved as it does natively."""
        native = self.run_natively(folder)
        traced = ichnaea("record", *MODES[mode], *self.words("record"), "--", *self.command, status=self.status,
                         cwd=folder, env=self.environment, preexec_fn=forbid_core_dumps)
        assert own_output(traced) == own_output(native), f"natively: {native}\n\ntraced: {traced}"
        assert re.search(self.directives.get("summary", ""), traced.stderr), f"the summary differs: {traced}"
        return traced

    def check_verdict(self, facts: dict[str, Any]) -> None:
        stated = dict(word.split("=") for word in self.words("info"))
        usual = {"complete": "false"} if "reason" in self.directives else {"complete": "true", "verified": "true"}
        for key, wanted in {"lost": "0", **usual, **stated}.items():
            assert key_matches(facts, key, wanted), f"expected {key}={wanted} in {str(facts)[:1500]}"
        assert re.search(self.directives.get("reason", ""), " ".join(facts["reasons"])), facts["reasons"]

    def check_trace(self, trace: Path, output: str) -> list[Event]:
        facts = info(trace)
        recorded = events(trace)
        check_timeline(recorded)
        check_statements(output + (START_UP if self.form != DYNAMIC else ""), recorded)
        if self.directives.get("history") != "none":
            check_history(recorded, across_processes=self.directives.get("history") == "shared")
        self.check_verdict(facts)
        return recorded

    def check(self, mode: str, folder: Path) -> list[Event]:
        trace = folder / "ichnaea.trace"
        recorded = self.check_trace(trace, self.record(mode, folder).stdout)
        if "traps" in self.directives and "--no-patch" not in MODES[mode]:
            traps = info(trace)["traps"]
            assert traps <= int(self.directives["traps"]), f"{traps} traps: the sites were not patched"
        return recorded
