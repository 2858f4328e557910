/* The signal that makes a thread look at what the recorder or another thread wants: a pause, a detach, a break or
 * a stop. It also interrupts a system call, unseen by the program. */
#ifndef ICHNAEA_RUNTIME_BASE_CONTROL_SIGNAL_H
#define ICHNAEA_RUNTIME_BASE_CONTROL_SIGNAL_H

#include "format/header.h"
#include "runtime/arch/sys.h"
#include "runtime/base/thread.h"

/* The recorder sends SIGSYS, and one thread sends another this. A SIGSYS that is pending for a thread would make the
 * kernel drop that thread's next trapped system call; a fault that is dropped so just happens again. */
#define THREAD_CONTROL_SIGNAL SIGFPE

static inline void control_signal_send_to(uint32_t pid, uint32_t tid)
{
    siginfo_t info = {.si_signo = THREAD_CONTROL_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_int = TRACE_CONTROL_SIGNAL_VALUE;
    SYS(rt_tgsigqueueinfo, pid, tid, THREAD_CONTROL_SIGNAL, &info);
}

static inline void control_signal_send(const struct thread *thread)
{
    control_signal_send_to(thread->process->pid, thread->tid);
}

static inline bool signal_is_control(const siginfo_t *info)
{
    return (info->si_signo == SIGSYS || info->si_signo == THREAD_CONTROL_SIGNAL) && info->si_code == SI_QUEUE &&
           info->si_value.sival_int == TRACE_CONTROL_SIGNAL_VALUE;
}

#endif
