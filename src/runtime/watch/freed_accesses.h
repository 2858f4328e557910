/* Tells the program's misuse of a freed block, or of a margin, from the allocator's work and from libc's over-reads. */
#ifndef ICHNAEA_RUNTIME_WATCH_FREED_ACCESSES_H
#define ICHNAEA_RUNTIME_WATCH_FREED_ACCESSES_H

#include "runtime/base/module.h"
#include "runtime/objects/access.h"

/* Finds the allocator's code, before its symbols are rebound. `home` is the module with malloc, or NULL. */
void freed_accesses_start(const struct module *home);

/* Whether the code there may be one of libc's string routines. */
bool freed_accesses_in_libc(uintptr_t pc);

/* Whether the heap function in hand was called by the allocator's own code. The guard is open. */
bool freed_accesses_in_malloc(const struct thread *thread);

/* Whether the instruction at `pc` works for the program's allocator. */
bool runs_for_malloc(const struct thread *thread, uintptr_t pc);

#endif
