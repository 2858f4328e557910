/*
 * The one real signal handler. It turns the guard's faults and the gate's traps into entries to the runtime, and shows
 * the program its own signals as if neither existed: one that lands inside the runtime waits until that is left, and
 * one that lands in a stub is moved to the instruction that the stub stands for.
 */
#ifndef ICHNAEA_RUNTIME_SIGNAL_HANDLER_H
#define ICHNAEA_RUNTIME_SIGNAL_HANDLER_H

#include "runtime/core/thread.h"

#define SIGSYS_BY_SECCOMP 1
#define SIGSYS_BY_DISPATCH 2

/* A signal number of ours: the deferred work is the program's rt_sigreturn. */
#define DEFERRED_SIGRETURN 0

/* What one thread sends another, to have it obey. A SIGSYS that is pending for a thread would make the kernel drop that
 * thread's next trapped system call; a fault that is dropped so just happens again. */
#define SUMMONS_SIGNAL SIGFPE

void signal_summon_by_id(uint32_t pid, uint32_t tid);

static inline void signal_summon(const struct thread *thread)
{
    signal_summon_by_id(thread->process->pid, thread->tid);
}

void signal_handler(int number, siginfo_t *info, void *context);

/* Handles a signal that interrupted the runtime. `nested` if it interrupted the handler. */
void signal_in_runtime(struct thread *thread, const siginfo_t *info, struct kernel_context *context, bool nested);

/* Whether an instruction raised it. */
static inline bool signal_is_fault(const siginfo_t *info)
{
    return (SIGNAL_BIT(info->si_signo) & (RESERVED_SIGNALS | SIGNAL_BIT(SIGTRAP))) != 0 && info->si_code > 0;
}

static inline bool signal_is_control(const siginfo_t *info)
{
    return (info->si_signo == SIGSYS || info->si_signo == SUMMONS_SIGNAL) && info->si_code == SI_QUEUE &&
           info->si_value.sival_int == TRACE_CONTROL_SIGNAL_VALUE;
}

static inline bool signal_is_step(const siginfo_t *info)
{
    return info->si_signo == SIGTRAP && info->si_code == TRAP_TRACE;
}

#endif
