"""A class for each program in this folder, with a test for each way to run it."""

from driver import FOLDER, MODES, Behaviour
from support import TestCase, has_pkeys
from support.invariants import comparable

# The second pair stands in for the first where there are no keys.
PATCHED_TWINS = {"no_patch": "patched", "mprotect_no_patch": "mprotect"}


def define_case(source):
    traces = {}

    def set_up_class(cls):
        cls.behaviour = Behaviour(source.name)

    def test_native(self):
        self.behaviour.run_natively(self.folder)

    def traced(self, mode):
        if mode not in traces:
            traces[mode] = self.behaviour.check(mode, self.folder)
        return traces[mode]

    def test_in(mode):
        def test(self):
            found = traced(self, mode)
            varies = self.behaviour.words("varies")
            if mode in PATCHED_TWINS and "count" not in varies:
                for pair in zip(comparable(traced(self, PATCHED_TWINS[mode]), varies) + ["end"],
                                comparable(found, varies) + ["end"]):
                    self.assertEqual(*pair, "patched and unpatched runs differ")
        return test

    modes = [mode for mode in MODES if mode != "mprotect_no_patch" or not has_pkeys()]
    members = {"setUpClass": classmethod(set_up_class), "test_native": test_native, "__module__": __name__}
    return type(source.stem, (TestCase,), {**members, **{f"test_{mode}": test_in(mode) for mode in modes}})


globals().update({source.stem: define_case(source) for source in [*FOLDER.glob("*.c"), *FOLDER.glob("*.cc")]})
