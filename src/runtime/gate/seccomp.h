/* The program's seccomp filters, which must let the runtime's own calls through. */
#ifndef ICHNAEA_RUNTIME_GATE_SECCOMP_H
#define ICHNAEA_RUNTIME_GATE_SECCOMP_H

#include "runtime/gate/calls.h"

/* What to block around a call of the program's: every signal, except one that its seccomp filter may raise. */
uint64_t signals_to_hold(void);

/* prctl's PR_SET_SECCOMP. */
call_handler on_set_seccomp;

#endif
