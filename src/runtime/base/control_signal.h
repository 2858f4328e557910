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

static inline void control_signal_send(struct thread *thread)
{
    thread->signals.expects_control = true;
    control_signal_send_to(thread->process->pid, thread->tid);
}

static inline bool signal_is_control(const siginfo_t *info)
{
    return (info->si_signo == SIGSYS || info->si_signo == THREAD_CONTROL_SIGNAL) && info->si_code == SI_QUEUE &&
           info->si_value.sival_int == TRACE_CONTROL_SIGNAL_VALUE;
}

/* Past RLIMIT_SIGPENDING the kernel delivers the signal without its siginfo. This puts that back. */
static inline void control_signal_recognise(struct thread *thread, siginfo_t *info)
{
    if (info->si_signo != THREAD_CONTROL_SIGNAL) {
        return;
    }
    if (signal_is_control(info)) {
        thread->signals.expects_control = false;
    } else if (info->si_code == SI_USER && info->si_pid == 0 && thread->signals.expects_control) {
        info->si_code = SI_QUEUE;
        info->si_value.sival_int = TRACE_CONTROL_SIGNAL_VALUE;
    }
}

#endif
