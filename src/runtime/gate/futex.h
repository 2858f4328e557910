/* A thread may sleep on a guarded futex for a long time, so simple waits and wakes use a view that need not be in
 * place. */
#ifndef ICHNAEA_RUNTIME_GATE_FUTEX_H
#define ICHNAEA_RUNTIME_GATE_FUTEX_H

#include "runtime/arch/syscall_call.h"

#include <stdbool.h>

/* Whether on_futex finds the word of this futex call by itself. */
bool futex_is_movable(const struct syscall_call *call);

#endif
