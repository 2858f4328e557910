/* The calls about signals. The program sees the actions, masks and stack that it set, and the kernel keeps ours. */
#include "kernel/calls.h"
#include "runtime/base/runtime.h"
#include "runtime/gate/calls.h"
#include "runtime/guard/program_memory.h"
#include "runtime/signal/actions.h"
#include "runtime/signal/mask.h"
#include "runtime/signal/stack.h"

#include <errno.h>
#include <string.h>

#define MASK_SIZE sizeof(uint64_t)
#define EXPOSE_TAG_BITS 0x800U
#define KNOWN_ACTION_FLAGS                                                                                             \
    ((uint32_t)(SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER | SA_RESETHAND |       \
                EXPOSE_TAG_BITS | ACTION_HAS_RESTORER))

static int64_t give(uintptr_t to, const void *from, size_t size)
{
    return to == 0 || program_write(to, from, size) == size ? 0 : -EFAULT;
}

int64_t on_sigaction(struct thread *thread, const struct syscall_call *call)
{
    const int number = (int)call->args[0];
    struct kernel_action wanted;
    if (number < 1 || number > SIGNAL_COUNT || (SIGNAL_BIT(number) & UNBLOCKABLE_SIGNALS) != 0 ||
        call->args[3] != MASK_SIZE) {
        return call_as_given(call);
    }
    if (call->args[1] != 0 && program_read(&wanted, call->args[1], sizeof wanted) != sizeof wanted) {
        return -EFAULT;
    }
    const struct kernel_action before = action_get(thread, number);
    if (call->args[1] != 0) {
        wanted.flags &= KNOWN_ACTION_FLAGS;
        wanted.mask &= ~UNBLOCKABLE_SIGNALS;
        action_set(thread, number, &wanted);
    }
    return give(call->args[2], &before, sizeof before);
}

int64_t on_sigprocmask(struct thread *thread, const struct syscall_call *call)
{
    struct thread_signals *signals = &thread->signals;
    const int how = (int)call->args[0];
    const bool changes = call->args[1] != 0;
    uint64_t wanted = 0;
    uint64_t before = 0;
    if (call->args[3] != MASK_SIZE || (changes && !program_load(call->args[1], &wanted))) {
        return call->args[3] != MASK_SIZE ? -EINVAL : -EFAULT;
    }
    const uint64_t real = wanted & ~RESERVED_SIGNALS;
    const uint64_t args[6] = {call->args[0], changes ? (uintptr_t)&real : 0, (uintptr_t)&before, MASK_SIZE};
    const int64_t result = gate_syscall(call->number, args);
    if (result != 0) {
        return result;
    }
    before |= signals->blocked;
    if (changes) {
        const uint64_t kept = how == SIG_SETMASK ? 0 : signals->blocked;
        signals->blocked = (how == SIG_UNBLOCK ? kept & ~wanted : kept | wanted) & RESERVED_SIGNALS;
        pending_raise(thread);
    }
    return give(call->args[2], &before, MASK_SIZE);
}

int64_t on_sigpending(struct thread *thread, const struct syscall_call *call)
{
    uint64_t pending = 0;
    const int64_t result = gate_syscall(call->number, (const uint64_t[6]){(uintptr_t)&pending, call->args[1]});
    pending |= thread->signals.pending;
    return result != 0 ? result : give(call->args[0] != 0 ? call->args[0] : 1, &pending, call->args[1]);
}

int64_t on_sigaltstack(struct thread *thread, const struct syscall_call *call)
{
    stack_t *stack = &thread->signals.stack;
    const uintptr_t rsp = thread->regs.gpr[RSP];
    stack_t before;
    memset(&before, 0, sizeof before);
    before.ss_sp = stack->ss_sp;
    before.ss_size = stack->ss_size;
    before.ss_flags = signal_stack_state(stack, rsp) | (stack->ss_flags & STACK_AUTO_DISARM);
    if (call->args[0] != 0) {
        stack_t wanted;
        const bool readable = program_read(&wanted, call->args[0], sizeof wanted) == sizeof wanted;
        const int failure = readable ? signal_stack_set(stack, &wanted, rsp) : -EFAULT;
        if (failure != 0) {
            return failure;
        }
    }
    return give(call->args[1], &before, sizeof before);
}

/* rt_sigreturn comes here only from a site that was patched for other calls. Loading a context needs a signal frame, so
 * the work is deferred to the signal handler. */
int64_t on_sigreturn(struct thread *thread, const struct syscall_call *call)
{
    (void)call;
    uint64_t mask;
    if (!mask_hold(thread, ALL_SIGNALS, &mask)) {
        return CALL_RESTART;
    }
    thread->signals.deferred.info = (siginfo_t){.si_signo = DEFERRED_SIGRETURN};
    thread->deferred = 1;
    mask_release(thread, mask);
    return CALL_TRAPPED;
}

/* A reserved signal interrupts the wait, and is found pending when the call is made again. */
int64_t on_sigtimedwait(struct thread *thread, const struct syscall_call *call)
{
    uint64_t wanted;
    if (call->args[3] != MASK_SIZE || !program_load(call->args[0], &wanted)) {
        return call_as_given(call);
    }
    const siginfo_t *info = pending_take(thread, wanted);
    if (info != NULL) {
        return give(call->args[1], info, sizeof *info) == 0 ? info->si_signo : -EFAULT;
    }
    wanted &= ~RESERVED_SIGNALS;
    return call_with(call->number, (const uint64_t[6]){(uintptr_t)&wanted, call->args[1], call->args[2], MASK_SIZE});
}

/* A read of the descriptor must not take the control signal. */
int64_t on_signalfd(struct thread *thread, const struct syscall_call *call)
{
    (void)thread;
    uint64_t wanted;
    if (call->args[2] != MASK_SIZE || !program_load(call->args[1], &wanted)) {
        return call_as_given(call);
    }
    wanted &= ~RESERVED_SIGNALS;
    return gate_syscall(call->number, (const uint64_t[6]){call->args[0], (uintptr_t)&wanted, MASK_SIZE, call->args[3]});
}

static int64_t wait_under(struct thread *thread, uint64_t number, const uint64_t *args, uint64_t mask)
{
    struct thread_signals *signals = &thread->signals;
    if (thread->deferred != 0) {
        return CALL_RESTART;
    }
    const uint64_t blocked = signals->blocked;
    const bool was_pending = (signals->pending & blocked & ~mask) != 0;
    signals->blocked = mask & RESERVED_SIGNALS;
    pending_raise(thread);
    int64_t result = call_with(number, args);
    signals->blocked = blocked;
    if (result == CALL_RESTART && was_pending) {
        result = -EINTR;
    }
    /* The handler runs under the wait's mask, and returns to the earlier one. */
    signals->wait_mask = mask;
    signals->waiting = result == -EINTR && thread->deferred != 0 && !signals->interrupted;
    return result;
}

int64_t on_masked_wait(struct thread *thread, const struct syscall_call *call)
{
    const bool is_indirect = call->number == SYS_pselect6 || call->number == SYS_io_pgetevents;
    size_t position = is_indirect ? 5 : 4;
    if (call->number == SYS_rt_sigsuspend || call->number == SYS_ppoll) {
        position = call->number == SYS_ppoll ? 3 : 0;
    }
    uint64_t args[6];
    uint64_t address_and_size[2];
    memcpy(args, call->args, sizeof args);
    uint64_t *address = is_indirect ? address_and_size : &args[position];
    uint64_t mask;
    if (args[position] == 0 ||
        (is_indirect &&
         program_read(address_and_size, args[position], sizeof address_and_size) != sizeof address_and_size) ||
        *address == 0 || !program_load(*address, &mask)) {
        return call_as_given(call);
    }
    const uint64_t real = mask & ~RESERVED_SIGNALS;
    args[position] = (uintptr_t)address_and_size;
    *address = (uintptr_t)&real;
    return wait_under(thread, call->number, args, mask);
}

/* The kernel keeps one SIGSYS for a thread, so it drops the gate's while the program's is pending. */
int64_t on_thread_kill(struct thread *thread, const struct syscall_call *call)
{
    const uint64_t *target = call->number == SYS_tkill ? &call->args[0] : &call->args[1];
    if ((int)target[1] == SIGSYS && (uint32_t)target[0] != thread->tid) {
        report(NOTICE_BEHAVIOUR, "One thread sent SIGSYS to another. If the other thread is just entering a system "
                                 "call, that makes the kernel skip the call; use another signal.");
    }
    return call_as_given(call);
}
