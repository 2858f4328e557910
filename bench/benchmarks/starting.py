"""What it costs to start a traced process, for each way in which the runtime gets into one."""

from functools import partial
from pathlib import Path

from support import ROOT
from support.forms import DYNAMIC, MUSL, MUSL_STATIC, STATIC, Form

from .figures import backend_table
from .session import Numbers, Results, Session

FORMS = {"glibc, dynamic": DYNAMIC, "glibc, static": STATIC, "musl, dynamic": MUSL, "musl, static": MUSL_STATIC}
MOST_MS = 2


def program(form: Form) -> Path:
    return form.build(ROOT / "bench" / "subjects" / "starts.c")


def native(session: Session, form: Form) -> Numbers:
    return session.execute([program(DYNAMIC), program(form)]).numbers()


def traced(session: Session, form: Form) -> Numbers:
    numbers = session.execute([*session.recorder("-w", "started"), program(DYNAMIC), program(form)]).numbers()
    assert session.facts()["accesses"] == numbers["processes"], "some process's store is not in the trace"
    return numbers


def starting(session: Session) -> str:
    """The recorder does part of the work while the process waits, so this section goes by elapsed time."""
    found = session.on_each_backend(
        {f"native {label}": partial(native, session, form) for label, form in FORMS.items()},
        lambda on: {label: partial(traced, on, form) for label, form in FORMS.items()})

    def rows(results: Results) -> list[list[str]]:
        extra = {label: results[label]["ms"] - results[f"native {label}"]["ms"] for label in FORMS}
        return [[label, results[f"native {label}"]["ms"].text(), extra[label].text(),
                 extra[label].at_most(MOST_MS if form.is_static else None, " ms")] for label, form in FORMS.items()]

    return backend_table(["program", "native ms", "further ms when traced", "target"], found, rows)
