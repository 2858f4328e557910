#include "runtime/gate/exec_signals.h"

#include "runtime/arch/sys.h"
#include "runtime/signal/mask.h"

#include <time.h>

#define IGNORED_BY_DEFAULT (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGCONT))

static bool ends_with_program(const siginfo_t *info, uint64_t handled)
{
    const uint64_t bit = SIGNAL_BIT(info->si_signo);
    return (bit & handled) != 0 && (info->si_code == SI_TIMER || (bit & IGNORED_BY_DEFAULT) != 0);
}

/* This takes no lock, since a stale answer only leaves a signal to the kernel, or to the delivery's own look. */
static uint64_t handled_signals(const struct signal_actions *actions)
{
    uint64_t handled = 0;
    FOR_EACH_BIT (bit, ~RESERVED_SIGNALS) {
        handled |= actions->of[bit + 1].handler > HANDLER_IGNORE ? UINT64_C(1) << bit : 0;
    }
    return handled;
}

void exec_signals_set_aside(struct thread *thread, struct exec_signals *signals)
{
    struct deferred_signal *deferred = &thread->signals.deferred;
    signals->count = 0;
    if (thread->deferred == 0) {
        return;
    }
    const uint64_t all = ALL_SIGNALS;
    SYS(rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
    /* These are sent when the deferred signal is delivered. */
    const bool has_followers = thread->signals.control_resend || pending_due(thread) != 0;
    const uint64_t awaited = handled_signals(thread->process->actions) & ~deferred->mask;
    while (!has_followers && thread->deferred != 0 && signals->count < MOST_SET_ASIDE &&
           ends_with_program(&deferred->info, awaited)) {
        signals->aside[signals->count++] = deferred->info;
        /* Unlike a delivery, this does not wait for the recorder's ptrace, in which time the timer would fire again. */
        thread->deferred = SYS(rt_sigtimedwait, &awaited, &deferred->info, &(struct timespec){0}, sizeof awaited) > 0;
    }
    mask_release(thread, deferred->mask);
}

void exec_signals_resend(const struct thread *thread, const struct exec_signals *signals)
{
    for (unsigned i = 0; i < signals->count; i++) {
        signal_send_to_self(thread, &signals->aside[i]);
    }
}
