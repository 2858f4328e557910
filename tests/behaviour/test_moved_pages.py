"""The mprotect backend moves watched pages. It must put them back when they are needed, or say what that has cost."""

import re

from driver import PATCHED, Behaviour
from support import TestCase, on_each_backend


@on_each_backend
class AtLimits(TestCase):
    def check(self, *arguments):
        behaviour = Behaviour("subjects/page_at_limit.c")
        behaviour.command += arguments
        behaviour.check(PATCHED[self.backend], self.folder)

    def test_mprotect_with_no_mapping_left(self):
        self.check("mappings", "protect")

    def test_discarding_with_no_mapping_left(self):
        self.check("mappings", "discard")

    def test_a_push_with_no_mapping_left(self):
        self.check("mappings", "push")

    def test_advice_with_no_address_space_left(self):
        self.check("space", "advise")


@on_each_backend
class Costs(TestCase):
    def check(self, name, **under_mprotect):
        """Returns what the traced run wrote to stderr."""
        behaviour = Behaviour(f"subjects/{name}.c")
        if self.backend == "mprotect":
            behaviour.directives.update(under_mprotect)
        traced = behaviour.record(PATCHED[self.backend], self.folder)
        behaviour.check_trace(self.trace, traced.stdout)
        return traced.stderr

    def test_a_process_whose_memory_is_opened_detaches(self):
        self.check("opens_memory_of_child", reason="Recording stopped .* /proc/PID/mem")

    def test_advice_that_waits_for_another_thread_is_named(self):
        self.check("advice_waits_for_thread", reason="'object' may be missing: .* in madvise")

    def test_a_message_with_control_data_is_cut_short_with_a_note(self):
        told = self.check("receives_descriptor")
        is_cut = self.backend == "mprotect"
        self.assertEqual(re.findall(r"received (\d+)", told), ["4", "4"] if is_cut else ["8"])
        self.assertEqual("returned a short count" in told, is_cut)
