"""Programs behave the same under --locks, and their accesses are recorded alike."""

import os

from driver import FOLDER, PATCHED, Behaviour
from support import TestCase, on_each_backend

USUAL = """
    call_left_by_cancellation.cc contended_locks.c exec_in_every_way.c first_thread_is_joined.c fork_among_threads.c
    kernel_blocked_read.c kernel_finds_futex_page.c raw_clone.c signal_restarts_call.c spawn_leaves_guard_up.c
    thread_cancellation.cc thread_exit_writes.c vfork_shares_memory.c watched_mutex.c
""".split()
EVERY = sorted(path.name for path in FOLDER.glob("*.c*") if "--count" not in path.read_text())
PROGRAMS = EVERY if os.environ.get("ICHNAEA_LONG") else USUAL


def define_case(name):
    def test_behaves(self):
        behaviour = Behaviour(name)
        behaviour.directives["record"] += " --locks"
        behaviour.directives.pop("traps", None)
        behaviour.check(PATCHED[self.backend], self.folder)

    backends = [backend for backend, mode in PATCHED.items() if mode in Behaviour(name).modes]
    return on_each_backend(type(name, (TestCase,), {"test_behaves": test_behaves, "__module__": __name__}), backends)


globals().update({name.replace(".", "_"): define_case(name) for name in PROGRAMS})
