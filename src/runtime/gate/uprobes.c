#include "runtime/gate/uprobes.h"

#include "kernel/constants.h"
#include "runtime/arch/syscall_call.h"
#include "runtime/base/lock.h"
#include "runtime/base/module.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/pages.h"
#include "runtime/process/control.h"
#include "runtime/signal/actions.h"

/* The kernel reads and writes the words that the trampoline has pushed, and a return address. */
#define SAVED_BYTES 32U

static void lift_guard(struct uprobe_call *call)
{
    call->lifted_guard = pages_any(call->rsp, call->rsp + SAVED_BYTES, PAGE_GUARDED);
    if (!call->lifted_guard) {
        return;
    }
    if (runtime_is_threaded()) {
        report(GAP_NOT_ARMED, "A watched page of a stack was unprotected for a moment while the kernel ran a uprobe, "
                              "so accesses by other threads may be missing.");
    }
    runtime_lock();
    guard_lift(page_floor(call->rsp), page_ceil(call->rsp + SAVED_BYTES));
    runtime_unlock();
}

bool uprobe_call_begin(struct thread *thread, const siginfo_t *info, struct kernel_context *context)
{
    if (likely(info->si_syscall != SYS_uretprobe && info->si_syscall != SYS_uprobe) ||
        module_at(context->rip) != NULL) {
        return false;
    }
    context->rip -= SYSCALL_SIZE;
    if (!needs_our_handler(thread->process->actions, SIGTRAP) &&
        runtime_give_up(thread, "it ignores SIGTRAP, which Ichnaea needs to get past a uprobe")) {
        return true;
    }
    thread->uprobe_call = (struct uprobe_call){
        .rsp = context->rsp, .mask = context->mask, .was_stepping = (context->flags & FLAG_TRAP) != 0};
    lift_guard(&thread->uprobe_call);
    context->flags |= FLAG_TRAP;
    context->mask = ~(RESERVED_SIGNALS | SIGNAL_BIT(SIGTRAP));
    SYS(prctl, KERNEL_PR_SET_SYSCALL_USER_DISPATCH, KERNEL_PR_SYS_DISPATCH_OFF);
    return true;
}

bool uprobe_call_end(struct thread *thread, const siginfo_t *info, struct kernel_context *context)
{
    const struct uprobe_call call = thread->uprobe_call;
    thread->uprobe_call.rsp = 0;
    thread_arm_gate();
    context->mask = call.mask;
    context->flags &= call.was_stepping ? UINT64_MAX : ~(uint64_t)FLAG_TRAP;
    if (call.lifted_guard) {
        runtime_lock();
        guard_restore(page_floor(call.rsp), page_ceil(call.rsp + SAVED_BYTES));
        runtime_unlock();
    }
    return signal_is_step(info) && !call.was_stepping;
}
