/*
 * A signal makes a system call start again, so a fast timer could keep an exec from ever getting past its preparations.
 * But natively a handled signal that comes during an exec is lost with the old program, if a timer sent it or it is
 * ignored by default. Such signals are set aside instead, and sent again if the exec fails.
 */
#ifndef ICHNAEA_RUNTIME_GATE_EXEC_SIGNALS_H
#define ICHNAEA_RUNTIME_GATE_EXEC_SIGNALS_H

#include "runtime/base/thread.h"

#define MOST_SET_ASIDE 8U

struct exec_signals {
    unsigned count;
    siginfo_t aside[MOST_SET_ASIDE];
};

/* Call just before the exec. Any other signal that has come is left deferred. */
void exec_signals_set_aside(struct thread *thread, struct exec_signals *signals);

void exec_signals_resend(const struct thread *thread, const struct exec_signals *signals);

#endif
