"""Runs that are too long for `make test`; `make test-long` makes them."""

import os

from driver import PATCHED, Behaviour
from support import TestCase, events, on_each_backend

if os.environ.get("ICHNAEA_LONG"):
    @on_each_backend
    class Threads(TestCase):
        def test_a_hundred_thousand_in_sequence(self):
            Behaviour("threads_in_sequence.c", "-DTHREADS=100000").check(PATCHED[self.backend], self.folder)

    @on_each_backend
    class Objects(TestCase):
        def test_a_million_blocks(self):
            # Events are too many to list, and the program checks the packing itself.
            behaviour = Behaviour("alloc_many_blocks.c", "-DBLOCKS=1000000")
            behaviour.record(PATCHED[self.backend], self.folder)
            written = events(self.trace, "--kind", "write")
            self.assertEqual([event["id"] for event in written], list(range(1, 1000001, 20000)))

        def test_a_hundred_thousand_on_alternate_pages(self):
            Behaviour("many_guarded_pages.c", "-DOBJECTS=100000").check(PATCHED[self.backend], self.folder)

    @on_each_backend
    class Races(TestCase):
        def repeat(self, name):
            behaviour = Behaviour(name)
            for _ in range(20):
                behaviour.check(PATCHED[self.backend], self.folder)

        def test_patching(self):
            self.repeat("patch_under_threads_and_signals.c")

        def test_signals(self):
            self.repeat("signal_storm.c")

        def test_cancellation(self):
            self.repeat("thread_cancellation.cc")

        def test_blocked_calls(self):
            self.repeat("blocked_while_watch_changes.c")

        def test_locks(self):
            self.repeat("contended_locks.c")

        def test_debugger_and_exec(self):
            Behaviour("debugger_attaches_to_child.c", "-DEXECS=400").check(PATCHED[self.backend], self.folder)

        def test_exit(self):
            self.repeat("thread_outlives_main.c")
