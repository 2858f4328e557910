/* A thread may sleep on a guarded futex for a long time, so simple waits and wakes use a view that need not be in
 * place. */
#ifndef ICHNAEA_RUNTIME_GATE_FUTEX_H
#define ICHNAEA_RUNTIME_GATE_FUTEX_H

#include "runtime/arch/syscall_call.h"

#include <stdbool.h>

/* Whether on_futex acquires a view of this call's futex word itself, so that the word need not be opened in place. */
bool futex_is_movable(const struct syscall_call *call);

#endif
