/* Under mprotect, a thread that slept on a guarded futex would hold its page open. So it sleeps in the second mapping.
 */
#ifndef ICHNAEA_RUNTIME_GATE_FUTEX_H
#define ICHNAEA_RUNTIME_GATE_FUTEX_H

#include "runtime/gate/shapes.h"

/* Whether on_futex finds the word of this futex call by itself. */
bool futex_is_movable(const struct syscall_call *call);

#endif
