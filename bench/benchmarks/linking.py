"""Whether an event costs the same however the program is linked."""

from functools import partial

from support import ROOT
from support.forms import DYNAMIC, Form

from .figures import backend_table
from .session import Numbers, Results, Session
from .starting import FORMS

# The subject, its argument, the options, and the kind of event that each operation makes.
OPERATIONS = {
    "a logged store": ("access", "store", ("-w", "first.watched"), "write"),
    "a call with its return": ("access", "call", ("--call", "callee"), "call"),
    "malloc and free of a watched block": ("heap", "watched", ("--alloc", "make_watched"), "watch"),
    "the same of another block": ("heap", "other", ("--alloc", "make_watched"), None),
}
MOST_RATIO = 1.25


def run(session: Session, form: Form, operation: str, is_traced: bool) -> Numbers:
    name, argument, options, kind = OPERATIONS[operation]
    program = form.build(ROOT / "bench" / "subjects" / f"{name}.c")
    numbers = session.execute([*(session.recorder(*options) if is_traced else []), program, argument]).numbers()
    assert not (is_traced and kind) or session.facts()["kinds"][kind] >= numbers["operations"], "events are missing"
    return numbers


def linking(session: Session) -> str:
    cases = [(operation, label) for operation in OPERATIONS for label in FORMS]
    found = session.on_each_backend(
        {f"native {operation} {label}": partial(run, session, FORMS[label], operation, False)
         for operation, label in cases},
        lambda on: {f"{operation} {label}": partial(run, on, FORMS[label], operation, True)
                    for operation, label in cases})

    def row(results: Results, operation: str, label: str) -> list[str]:
        added, usual = (results[f"{operation} {name}"]["ns"] - results[f"native {operation} {name}"]["ns"]
                        for name in (label, "glibc, dynamic"))
        has_target = FORMS[label] != DYNAMIC and OPERATIONS[operation][3] is not None
        return [f"{operation}: {label}", added.text(), (added / usual).text("×"),
                (added / usual).at_most(MOST_RATIO if has_target else None, "×")]

    return backend_table(["added cost of", "ns", "against glibc, dynamic", "target"], found,
                         lambda results: [row(results, *case) for case in cases])
