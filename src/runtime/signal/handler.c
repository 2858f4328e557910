#include "runtime/signal/handler.h"

#include "runtime/attach/break.h"
#include "runtime/attach/detach.h"
#include "runtime/core/control.h"
#include "runtime/core/runtime.h"
#include "runtime/gate/gate.h"
#include "runtime/gate/uprobes.h"
#include "runtime/guard/guard.h"
#include "runtime/heap/blocks.h"
#include "runtime/patch/code_space.h"
#include "runtime/patch/policy.h"
#include "runtime/signal/context.h"
#include "runtime/signal/deliver.h"
#include "runtime/signal/fatal.h"
#include "runtime/signal/mask.h"
#include "runtime/signal/rescue.h"
#include "runtime/signal/restart.h"
#include "runtime/timeline/calls.h"
#include "runtime/x86/emit.h"
#include "runtime/x86/entry.h"
#include "runtime/x86/xstate.h"

#include <linux/audit.h>

#define CALLS_BEFORE_SITES 16U

struct arrived_signal {
    siginfo_t *info;
    struct kernel_context *context;
};

/* Moves a context that stands in a stub to the program's own instruction. */
static void leave_stub(const struct thread *thread, struct kernel_context *context)
{
    struct mark mark;
    if (code_space_find(context->rip, &mark)) {
        context->rip = mark.original;
        context->rcx = mark.rcx_is_spilled ? thread->spill : context->rcx;
        if (mark.borrowed != NO_GPR) {
            *(uint64_t *)((uint8_t *)context + context_gpr_offset(mark.borrowed)) = thread->second_spill;
        }
    } else if (context->rip > (uintptr_t)api_enter && context->rip < (uintptr_t)api_entered) {
        context->rip = (uintptr_t)api_enter;
    } else if (context->rip > (uintptr_t)heap_enter && context->rip < (uintptr_t)heap_entered) {
        context->rip = (uintptr_t)heap_enter;
    }
}

static void enter_runtime(struct thread *thread, struct kernel_context *context, uint32_t site)
{
    thread->site = site;
    context->rip = (uintptr_t)runtime_enter;
}

static const char *why_not_runnable(const struct site *site)
{
    if (site != NULL && site->instruction.bytes[0] == OPCODE_BREAKPOINT) {
        return "a uprobe stands on an instruction that touches a watched page";
    }
    return site != NULL && site->instruction.form != FORM_STUCK
               ? "the tracer was refused executable memory, by a limit or a security policy"
               : "the tracer could not run an instruction that touched a watched page";
}

static void on_guard_fault(struct thread *thread, const siginfo_t *info, struct kernel_context *context)
{
    if (runtime.trace != NULL) {
        runtime.trace->traps++;
    }
    leave_stub(thread, context);
    struct site *site = site_get(context->rip);
    if (site == NULL || !site_make_runnable(site)) {
        runtime_give_up(thread, why_not_runnable(site));
        return;
    }
    if ((context->flags & FLAG_TRAP) == 0) {
        patch_note_trap(site, (uintptr_t)info->si_addr);
    }
    enter_runtime(thread, context, site->index);
}

static void on_system_call(struct thread *thread, const siginfo_t *info, struct kernel_context *context)
{
    if (info->si_syscall == SYS_rt_sigreturn && info->si_arch == AUDIT_ARCH_X86_64) {
        deliver_return(thread, context);
        return;
    }
    if (uprobe_call_begin(thread, info, context)) {
        return;
    }
    if (runtime.trace != NULL) {
        runtime.trace->other_traps++;
    }
    /* A short process is over before the decoder's pages would have paid for themselves. */
    static unsigned early_calls;
    const bool is_early = early_calls < CALLS_BEFORE_SITES && info->si_arch == AUDIT_ARCH_X86_64 &&
                          site_find(context->rip - SYSCALL_SIZE) == NULL;
    early_calls += is_early;
    struct site *site = is_early ? NULL : site_get(context->rip - SYSCALL_SIZE);
    if (site == NULL || site->instruction.form != FORM_SYSCALL) {
        thread->resume = context->rip;
        enter_runtime(thread, context, SITE_INDEX_SYSCALL);
        return;
    }
    if ((context->flags & FLAG_TRAP) == 0) {
        patch_note_trap(site, 0);
    }
    enter_runtime(thread, context, site->index);
}

/* The context stands in the program's own code. */
static void act_on(struct thread *thread, siginfo_t *info, struct kernel_context *context)
{
    calls_interrupted(thread, context->rip, context->rsp);
    if (info->si_signo == DEFERRED_SIGRETURN) {
        deliver_return(thread, context);
    } else if (signal_is_control(info)) {
        context_to_registers(context, &thread->regs);
        control_obey(thread, context);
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

static bool on_invalid_opcode(struct thread *thread, struct kernel_context *context)
{
    const uintptr_t next = patch_resolve_trap(thread, context->rip);
    context->rip = next != 0 ? next : context->rip;
    return next != 0;
}

static void signal_in_program(struct thread *thread, siginfo_t *info, struct kernel_context *context)
{
    struct mark mark;
    if (unlikely(thread->uprobe_call.rsp != 0) && uprobe_call_end(thread, info, context)) {
        return;
    }
    if (guard_owns_fault(info, context)) {
        on_guard_fault(thread, info, context);
    } else if (info->si_signo == SIGSYS && info->si_code == SIGSYS_BY_DISPATCH) {
        on_system_call(thread, info, context);
    } else if (mprotect_lets_code_run(info, context) ||
               (signal_is_step(info) && code_space_find(context->rip, &mark))) {
        /* A step inside a stub is dropped, since moving back to the instruction each time would never get past it. */
    } else if (info->si_signo != SIGILL || info->si_code <= 0 || !on_invalid_opcode(thread, context)) {
        leave_stub(thread, context);
        act_on(thread, info, context);
    }
}

static void handle(struct thread *thread, void *argument)
{
    const struct arrived_signal *signal = argument;
    if (signal->info == &thread->signals.deferred.info) {
        act_on(thread, signal->info, signal->context);
    } else {
        signal_in_program(thread, signal->info, signal->context);
    }
}

/* Arranges for the signal to happen again to the untraced program, unless it was only ours. */
static void take_back(struct thread *thread, void *argument)
{
    const struct arrived_signal *signal = argument;
    const siginfo_t *info = signal->info;
    leave_stub(thread, signal->context);
    if (info->si_signo == DEFERRED_SIGRETURN || (info->si_signo == SIGSYS && info->si_code == SIGSYS_BY_DISPATCH)) {
        signal->context->rip -= SYSCALL_SIZE;
    } else if ((SIGNAL_BIT(info->si_signo) & RESERVED_SIGNALS) == 0) {
        signal_send_to_self(thread, info);
    } else if (!signal_is_control(info) && (info->si_signo == SIGSYS || !signal_is_fault(info))) {
        pending_keep(thread, info);
    }
}

/* Returns only if some thread could not be reached this time, or if the process is about to die. */
static void step_aside(struct thread *thread, struct arrived_signal *signal)
{
    if (rescue_try(take_back, thread, signal) && detach_soon(thread)) {
        detach_now(thread, signal->context);
    } else {
        fatal_raise(thread, &(siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL}, signal->context);
    }
}

static void recover(struct thread *thread, struct arrived_signal *signal)
{
    rescue_disarm(thread);
    /* The kernel would not deliver again a signal that only the mask of a wait had let in. */
    if (thread->signals.waiting && rescue_try(handle, thread, signal)) {
        detach_soon(thread);
    } else {
        step_aside(thread, signal);
    }
}

static void give_up_gs(struct thread *thread, void *unused)
{
    (void)unused;
    runtime_give_up(thread, "it wrote the GS register; if it then misbehaved, a patch had used GS first, which "
                            "--no-patch prevents");
}

static bool is_leaving(const struct kernel_context *context)
{
    return context->rip >= (uintptr_t)runtime_leave && context->rip < (uintptr_t)runtime_leave_end;
}

void signal_summon_by_id(uint32_t pid, uint32_t tid)
{
    siginfo_t info = {.si_signo = SUMMONS_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_int = TRACE_CONTROL_SIGNAL_VALUE;
    SYS(rt_tgsigqueueinfo, pid, tid, SUMMONS_SIGNAL, &info);
}

/* Each signal sent here arrives as the handler returns. */
static void finish_handling(struct thread *thread)
{
    uint64_t unused;
    thread->signals.returning = true;
    atomic_signal_fence(memory_order_seq_cst);
    const bool has_more = pending_due(thread) != 0 || thread->signals.summoned || thread->touch.at_break;
    if (likely(!has_more) || !mask_hold(thread, ALL_SIGNALS, &unused)) {
        return;
    }
    if (thread->touch.at_break && thread->site == 0) {
        break_stop(thread);
    }
    pending_raise(thread);
    if (thread->signals.summoned) {
        thread->signals.summoned = false;
        signal_summon(thread);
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
    if (guard_key_bits != 0) {
        xstate_keep_key_rights(context->vector_state);
    }
    restart_finish_return(context);
    thread->signals.told |= number == SIGSYS && signal_is_control(info);
    const bool nested = context->rsp - (uintptr_t)thread_signal_stack(thread).ss_sp < THREAD_STACK_SIZE;
    const bool is_due = context->rip == (uintptr_t)runtime_leave_trap && number == SIGILL && info->si_code > 0;
    const bool is_over = is_leaving(context) && thread->deferred == 0;
    if (nested || (thread->site != 0 && !is_due && !is_over)) {
        signal_in_runtime(thread, info, context, nested);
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
        step_aside(thread, &signal);
    }
    guard_close_in_handler(thread);
    finish_handling(thread);
    if (unlikely(lost_gs)) {
        cpu_set_gs_base(gs);
    }
    keep_remainder(thread, context);
}
