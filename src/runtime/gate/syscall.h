/* Making the program's system calls. */
#ifndef ICHNAEA_RUNTIME_GATE_SYSCALL_H
#define ICHNAEA_RUNTIME_GATE_SYSCALL_H

#include "runtime/signal/actions.h"

#include <stdint.h>

struct thread;

/* Returns CALL_RESTART if a signal came before the call took effect: the handler sends a context that stands between
 * gate_restartable and gate_restartable_end to gate_restart. */
int64_t gate_syscall(uint64_t number, const uint64_t args[6]);
extern const char gate_restartable[], gate_restartable_end[], gate_restart[];

/* Makes a 32-bit call with the program's registers. */
int64_t gate_legacy_syscall(void);

/* A clone that shares memory. The child calls clone_child_start on `child`'s stack, then leaves to the program. */
int64_t gate_clone(uint64_t number, const uint64_t args[6], struct thread *child);

/* Needs every signal blocked. */
_Noreturn void gate_exit(uint64_t number, uint64_t status);

#endif
