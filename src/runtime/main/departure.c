/* One thread's way out of the runtime, for good. */
#include "kernel/constants.h"
#include "runtime/arch/context.h"
#include "runtime/arch/sys.h"
#include "runtime/code/diversions.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/views.h"
#include "runtime/main/attach.h"
#include "runtime/main/detach.h"
#include "runtime/process/rseq.h"
#include "runtime/signal/actions.h"
#include "runtime/signal/mask.h"
#include "runtime/signal/restart.h"

#include <string.h>

void departure_disarm(struct thread *thread)
{
    SYS(prctl, KERNEL_PR_SET_SYSCALL_USER_DISPATCH, KERNEL_PR_SYS_DISPATCH_OFF);
    rseq_rejoin(thread);
    cpu_set_gs_base(thread->own_gs);
    thread->in_use = 0;
}

/* A signal that came while the threads were held would have ended the wait. The kernel favours the main thread. */
static void interrupt_if_signalled(struct thread *thread, struct kernel_context *context)
{
    uint64_t pending = 0;
    if (thread->signals.restart != 0 && thread->tid == thread->process->pid) {
        SYS(rt_sigpending, &pending, sizeof pending);
    }
    FOR_EACH_BIT (bit, pending & ~context->mask) {
        const struct kernel_action *action = &thread->process->actions->of[bit + 1];
        if (action->handler > HANDLER_IGNORE) {
            restart_meet_handler(thread, context, action);
        }
    }
}

static _Noreturn void continue_sleep(const struct thread *thread, const struct kernel_context *context)
{
    struct attach_frame *frame = (struct attach_frame *)(context->rsp - ATTACH_RED_ZONE) - 1;
    struct registers regs;
    context_to_registers(context, &regs);
    regs.gpr[RAX] = SYS_restart_syscall;
    memcpy(frame->gpr, regs.gpr, sizeof regs.gpr);
    frame->flags = regs.flags & ~(uint64_t)FLAG_RESUME;
    frame->rip = regs.rip;
    frame->mask = context->mask;
    depart_without_sigreturn(frame, context->vector_state, &thread->signals.stack);
}

void departure_from_handler(struct thread *thread, struct kernel_context *context)
{
    context->mask |= thread->signals.blocked;
    context->stack = thread->signals.stack;
    for (const siginfo_t *info = NULL; (info = pending_take(thread, ALL_SIGNALS)) != NULL;) {
        signal_send_to_self(thread, info);
    }
    guard_clear_context(context);
    guard_open_in_handler(thread);
    restart_settle(thread, context);
    interrupt_if_signalled(thread, context);
    context->rip = diversions_resume_at(context->rip);
    departure_disarm(thread);
    detach_await_others();
    if (thread->signals.restart == RESTART_REMAINDER) {
        continue_sleep(thread, context);
    }
    /* rt_sigreturn checks the address range of a whole signal frame, so leave room for one. */
    struct kernel_context *copy = (struct kernel_context *)(thread->stack_top - PAGE_BYTES);
    memcpy(copy, context, sizeof *copy);
    depart_by_sigreturn(copy);
}
