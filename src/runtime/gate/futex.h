/*
 * Futexes. The kernel knows a futex by its address, which for a moved page is that of the view. When a page moves, its
 * sleepers are interrupted like any other call, and go back to sleep at the new address.
 *
 * Such a displaced sleeper is out of the kernel's queue for a moment, and returns to its first word if it had been
 * requeued. So a wake that finds too few sleepers in the kernel also wakes the displaced ones.
 */
#ifndef ICHNAEA_RUNTIME_GATE_FUTEX_H
#define ICHNAEA_RUNTIME_GATE_FUTEX_H

#include "runtime/gate/calls.h"

call_handler on_futex, on_futex_waitv;

#endif
