/* The calls by which a program would take from the runtime something that it needs. */
#ifndef ICHNAEA_RUNTIME_GATE_RESTRICTIONS_H
#define ICHNAEA_RUNTIME_GATE_RESTRICTIONS_H

#include <stdint.h>

/* What to block around a call of the program's: every signal, except one that its seccomp filter may raise. */
uint64_t signals_to_hold(void);

#endif
