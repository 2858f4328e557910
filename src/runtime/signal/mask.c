#include "runtime/signal/mask.h"

#include "runtime/arch/sys.h"
#include "runtime/base/runtime.h"

static void set_real_mask(uint64_t mask, uint64_t *before)
{
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, before, sizeof mask);
}

void mask_take_over(struct thread *thread)
{
    uint64_t before = 0;
    SYS(rt_sigprocmask, SIG_BLOCK, NULL, &before, sizeof before);
    thread->signals.blocked = before & RESERVED_SIGNALS;
    if (thread->signals.blocked != 0) {
        SYS(rt_sigprocmask, SIG_UNBLOCK, &thread->signals.blocked, NULL, sizeof before);
    }
}

bool mask_hold(struct thread *thread, uint64_t signals, uint64_t *before)
{
    SYS(rt_sigprocmask, SIG_BLOCK, &signals, before, sizeof signals);
    if (thread->deferred != 0) {
        set_real_mask(~FAULT_SIGNALS, NULL);
    }
    return thread->deferred == 0;
}

void mask_release(struct thread *thread, uint64_t before)
{
    thread->signals.deferred.mask = before;
    set_real_mask(thread->deferred != 0 ? ~FAULT_SIGNALS : before, NULL);
}

static siginfo_t *pending_slot(struct thread *thread, int number)
{
    size_t slot = 0;
    FOR_EACH_BIT (bit, RESERVED_SIGNALS & (SIGNAL_BIT(number) - 1)) {
        slot += bit < SIGNAL_COUNT;
    }
    return &thread->signals.pending_info[slot];
}

void pending_keep(struct thread *thread, const siginfo_t *info)
{
    if ((thread->signals.blocked & SIGNAL_BIT(info->si_signo)) != 0) {
        report(NOTICE_BEHAVIOUR,
               "A SIGSEGV, SIGBUS, SIGILL, SIGFPE or SIGSYS arrived while it was blocked. Ichnaea kept it pending for "
               "the thread that received it, so other threads and signalfd do not see it.");
    }
    if ((thread->signals.pending & SIGNAL_BIT(info->si_signo)) == 0) {
        *pending_slot(thread, info->si_signo) = *info;
        thread->signals.pending |= SIGNAL_BIT(info->si_signo);
    }
}

const siginfo_t *pending_take(struct thread *thread, uint64_t wanted)
{
    if ((thread->signals.pending & wanted) == 0) {
        return NULL;
    }
    const int number = __builtin_ctzll(thread->signals.pending & wanted) + 1;
    thread->signals.pending &= ~SIGNAL_BIT(number);
    return pending_slot(thread, number);
}

void pending_raise(struct thread *thread)
{
    FOR_EACH_BIT (bit, pending_due(thread)) {
        signal_send_to_self(thread, pending_take(thread, UINT64_C(1) << bit));
    }
}

void signal_send_to_self(const struct thread *thread, const siginfo_t *info)
{
    if (SYS(rt_tgsigqueueinfo, thread->process->pid, thread->tid, info->si_signo, info) != 0) {
        SYS(tgkill, thread->process->pid, thread->tid, info->si_signo);
    }
}
