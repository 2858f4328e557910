#include "runtime/main/handler.h"

#include "runtime/arch/context.h"
#include "runtime/arch/leave.h"
#include "runtime/base/control_signal.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/calls/calls.h"
#include "runtime/code/policy.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/stop.h"
#include "runtime/guard/views.h"
#include "runtime/main/detach.h"
#include "runtime/main/rescue.h"
#include "runtime/main/traps.h"
#include "runtime/process/break.h"
#include "runtime/process/control.h"
#include "runtime/process/deliver.h"
#include "runtime/process/detach_request.h"
#include "runtime/process/remote.h"
#include "runtime/signal/mask.h"
#include "runtime/signal/restart.h"
#include "runtime/sync/functions.h"

/* Carries out the pause, resume, break or detach that the control signal asks for. After a detach that succeeds,
 * this does not return. */
static void handle_control_signal(struct thread *thread, struct kernel_context *context)
{
    const bool control_pending = thread->signals.control_pending;
    thread->signals.control_pending = false;
    if (thread->debugger_waits != 0) {
        thread->debugger_waits = 0;
        runtime_give_up(thread, DEBUGGER_CAUSE);
    }
    if (thread->touch.at_break) {
        /* The rest waits until the process is continued. */
        thread->signals.control_pending = control_pending;
        thread->signals.control_resend = control_pending || detach_is_due(thread);
        break_prepare();
    } else if (detach_is_due(thread)) {
        control_end(thread);
        detach_now(thread, context);
    } else if (control_pending && runtime.trace != NULL) {
        runtime.pause_requests = runtime.trace->pause_requests;
        (runtime.trace->paused != 0 ? control_pause : control_resume)(thread);
    }
}

/* Acts on a signal whose context is in the program's own code, and not in a stub or the runtime. */
static void act_on(struct thread *thread, siginfo_t *info, struct kernel_context *context)
{
    calls_interrupted(thread, context->rip, context->rsp);
    sync_function_interrupted(thread, context->rip, context->rsp);
    if (info->si_signo == DEFERRED_SIGRETURN) {
        deliver_return(thread, context);
    } else if (signal_is_control(info)) {
        context_to_registers(context, &thread->regs);
        handle_control_signal(thread, context);
        context->rip = thread->touch.at_break ? context->rip : patch_stand_in(context->rip);
    } else {
        deliver(thread, info, context);
    }
}

static void finish_leaving(struct thread *thread, struct kernel_context *context)
{
    context_from_registers(context, &thread->regs);
    thread->site = 0;
}

static siginfo_t *take_deferred(struct thread *thread, struct kernel_context *context)
{
    struct deferred_signal *deferred = &thread->signals.deferred;
    finish_leaving(thread, context);
    thread->deferred = 0;
    context->mask = deferred->mask & ~RESERVED_SIGNALS;
    context->error = deferred->error;
    context->trap_number = deferred->trap_number;
    context->fault_address = deferred->fault_address;
    context->flags |= signal_is_step(&deferred->info) ? FLAG_TRAP : 0;
    return &deferred->info;
}

static void handle(struct thread *thread, void *argument)
{
    const struct arrived_signal *signal = argument;
    if (signal->info == &thread->signals.deferred.info) {
        act_on(thread, signal->info, signal->context);
    } else if (!traps_take(thread, signal->info, signal->context)) {
        traps_leave_stub(thread, signal->context);
        act_on(thread, signal->info, signal->context);
    }
}

static void recover(struct thread *thread, struct arrived_signal *signal)
{
    rescue_disarm(thread);
    /* The kernel would not deliver again a signal that only the mask of a wait had let in. */
    if (thread->signals.waiting && rescue_try(handle, thread, signal)) {
        detach_soon(thread);
    } else {
        rescue_detach(thread, signal);
    }
}

static void give_up_gs(struct thread *thread, void *unused)
{
    (void)unused;
    runtime_give_up(thread, "it wrote the GS register, which Ichnaea's patches use. If the program misbehaved after "
                            "that, record it with --no-patch");
}

static bool is_leaving(const struct kernel_context *context)
{
    return context->rip >= (uintptr_t)runtime_leave && context->rip < (uintptr_t)runtime_leave_end;
}

/* Each signal sent here arrives as the handler returns. */
static void finish_handling(struct thread *thread)
{
    uint64_t unused;
    thread->signals.returning = true;
    atomic_signal_fence(memory_order_seq_cst);
    const bool has_more = pending_due(thread) != 0 || thread->signals.control_resend || thread->touch.at_break;
    if (likely(!has_more) || !mask_hold(thread, ALL_SIGNALS, &unused)) {
        return;
    }
    if (thread->touch.at_break && thread->site == 0) {
        break_stop(thread);
    }
    pending_raise(thread);
    if (thread->signals.control_resend) {
        thread->signals.control_resend = false;
        control_signal_send(thread);
    }
}

static void keep_remainder(const struct thread *thread, const struct kernel_context *context)
{
    if (unlikely(thread->signals.restart == RESTART_REMAINDER)) {
        restart_return(context);
    }
}

void signal_handler(int number, siginfo_t *info, void *raw_context)
{
    struct kernel_context *context = raw_context;
    const uintptr_t gs = cpu_gs_base();
    struct thread *thread = thread_in_handler(gs, &context->stack);
    const bool lost_gs = gs != (uintptr_t)thread;
    if (unlikely(lost_gs)) {
        thread->own_gs = gs;
        cpu_set_gs_base((uintptr_t)thread);
    }
    if (unlikely((context->flags & FLAG_ALIGNMENT) != 0)) {
        cpu_allow_misalignment();
    }
    guard_signal_arrived(context);
    restart_finish_return(context);
    control_signal_recognise(thread, info);
    thread->signals.control_pending |= number == SIGSYS && signal_is_control(info);
    const bool nested = context->rsp - (uintptr_t)thread_signal_stack(thread).ss_sp < THREAD_STACK_SIZE;
    const bool is_due = context->rip == (uintptr_t)runtime_leave_trap && number == SIGILL && info->si_code > 0;
    const bool is_over = is_leaving(context) && thread->deferred == 0;
    if (nested || (thread->site != 0 && !is_due && !is_over)) {
        signal_in_runtime(thread, info, context, nested);
        /* The interrupted handler may have yet to find that it has cut a sleep short. */
        if (nested && signal_is_control(info)) {
            restart_return(context);
        }
        keep_remainder(thread, context);
        return;
    }

    thread->signals.returning = false;
    guard_open_in_handler(thread);
    if (is_over && !is_due) {
        finish_leaving(thread, context);
    }
    struct arrived_signal signal = {is_due ? take_deferred(thread, context) : info, context};
    const bool was_handled = attempt(lost_gs ? give_up_gs : handle, thread, &signal);
    if (unlikely(!was_handled)) {
        recover(thread, &signal);
    } else if (unlikely(lost_gs)) {
        rescue_detach(thread, &signal);
    }
    guard_close_in_handler(thread);
    /* Any signal may stand for the control signal of a stop, since the kernel merges that with the program's own. */
    if (unlikely(stops_enforced != 0) && !runtime_lock_is_held()) {
        stop_await(thread);
    }
    finish_handling(thread);
    if (unlikely(lost_gs)) {
        cpu_set_gs_base(gs);
    }
    keep_remainder(thread, context);
}
