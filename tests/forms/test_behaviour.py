"""The behaviour tests' programs, linked statically and against musl."""

import os
import sys
import zlib

from support import ROOT, TestCase
from support.forms import MUSL, MUSL_STATIC, MUSL_STATIC_PIE, OTHER_FORMS, STATIC, STATIC_PIE

sys.path.append(str(ROOT / "tests" / "behaviour"))
from driver import FOLDER, Behaviour  # noqa: E402

IS_LONG = bool(os.environ.get("ICHNAEA_LONG"))


def choose(name):
    """For `make test`: the first form that the program can take, from each libc's. The orders differ among programs."""
    turn = zlib.crc32(name.encode())
    for forms in ([STATIC, STATIC_PIE], [MUSL_STATIC, MUSL, MUSL_STATIC_PIE]):
        in_turn = forms[turn % len(forms):] + forms
        yield from [form for form in in_turn if Behaviour(name, form=form).obstacle is None][:1]


def define_case(source):
    def test_in(form, mode):
        return lambda self: Behaviour(source.name, form=form).check(mode, self.folder)

    modes = Behaviour(source.name).modes
    if IS_LONG:
        runs = [(form, mode) for form in OTHER_FORMS if Behaviour(source.name, form=form).obstacle is None
                for mode in modes if "no_patch" not in mode or form == MUSL_STATIC]
    else:
        runs = [(form, mode) for form in choose(source.name) for mode in modes[:1]]
    members = {f"test_{form.name}_{mode}": test_in(form, mode) for form, mode in runs}
    return type(source.stem, (TestCase,), {**members, "__module__": __name__})


globals().update({source.stem: define_case(source) for source in [*FOLDER.glob("*.c"), *FOLDER.glob("*.cc")]})
