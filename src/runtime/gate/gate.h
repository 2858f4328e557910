/*
 * The gate: every system call of the program's is made from here, with the guard open. It logs what the kernel reads
 * and writes, and is the one place that sees signals, threads, processes and mappings change.
 */
#ifndef ICHNAEA_RUNTIME_GATE_GATE_H
#define ICHNAEA_RUNTIME_GATE_GATE_H

#include "runtime/code/site.h"
#include "runtime/signal/actions.h"

/* Serves a `syscall` site, or under SITE_INDEX_SYSCALL a call that has no site and returns to thread->resume. It ends
 * with a jump to its return address (gate/syscall.h says why), and restores no register. */
_Noreturn void gate_run(struct thread *thread, struct site *site);

/* If the call in hand has been made, gives its result to the program. */
void gate_conclude(struct thread *thread);

#endif
