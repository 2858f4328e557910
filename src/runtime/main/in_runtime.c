/* Signals that interrupt the runtime. It may hold any lock, so they are only noted here. */
#include "format/attach.h"
#include "runtime/arch/thunk_run.h"
#include "runtime/base/control_signal.h"
#include "runtime/code/site.h"
#include "runtime/gate/syscall.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/program_memory.h"
#include "runtime/main/handler.h"
#include "runtime/main/rescue.h"
#include "runtime/signal/actions.h"
#include "runtime/signal/mask.h"

static bool lies_between(uintptr_t address, const char *start, const char *end)
{
    return address >= (uintptr_t)start && address < (uintptr_t)end;
}

static void note_hidden_interruption(struct thread *thread, const struct kernel_context *context)
{
    thread->signals.interrupted = true;
    if (context->rip == (uintptr_t)gate_restartable_end && (int64_t)context->rax == -EINTR) {
        /* This keeps what is left of a sleep, until the gate has worked out how the call goes on. */
        thread->signals.restart = RESTART_REMAINDER;
    }
}

static void defer(struct thread *thread, const siginfo_t *info, struct kernel_context *context)
{
    thread->signals.deferred = (struct deferred_signal){.info = *info,
                                                        .mask = context->mask,
                                                        .error = context->error,
                                                        .trap_number = context->trap_number,
                                                        .fault_address = context->fault_address};
    thread->signals.interrupted = false;
    if (signal_is_control(info)) {
        note_hidden_interruption(thread, context);
    }
    thread->deferred = 1;
    context->mask = ~FAULT_SIGNALS;
    if (lies_between(context->rip, gate_restartable, gate_restartable_end)) {
        thread->signals.was_rewound = context->rcx == (uintptr_t)gate_restartable_end;
        context->rip = (uintptr_t)gate_restart;
    }
}

/* The thunk has faulted: for a reason of the program's own, or with `info` NULL because a page has moved. */
static void fail_thunk(struct thread *thread, const siginfo_t *info, struct kernel_context *context)
{
    const struct instruction *instruction = &site_by_index(thread->site)->instruction;
    if (instruction->form == FORM_STRING) {
        thread->regs.gpr[RCX] = context->rcx;
        thread->regs.gpr[RSI] = (instruction->used_registers >> RSI & 1U) != 0 ? context->rsi : thread->regs.gpr[RSI];
        thread->regs.gpr[RDI] = (instruction->used_registers >> RDI & 1U) != 0 ? context->rdi : thread->regs.gpr[RDI];
    }
    /* If another signal is already deferred, the fault can be dropped, since the instruction will run again. */
    if (info != NULL && thread->deferred == 0) {
        defer(thread, info, context);
    }
    context->rip = (uintptr_t)thunk_failed;
    context->flags &= ~(uint64_t)(FLAG_DIRECTION | FLAG_ALIGNMENT);
}

static void on_forbidden_call(struct thread *thread, const siginfo_t *info, struct kernel_context *context)
{
    const bool is_ours = (info->si_syscall == SYS_mmap ? context->r8 : context->r9) >> 32 == OWN_CALL_TAG;
    if (!is_ours && thread->deferred == 0) {
        defer(thread, info, context);
    }
    context->rax = (uint64_t)(is_ours ? -EPERM : CALL_TRAPPED);
}

static void on_fault(struct thread *thread, siginfo_t *info, struct kernel_context *context, bool nested)
{
    const enum guard_verdict verdict = guard_judge_fault(thread, info, context);
    if (verdict == FAULT_IS_MENDED || program_access_fails(context)) {
        /* The access goes on, or returns a short count. */
    } else if (thread->thunk_rsp != 0 && !nested && verdict != FAULT_IS_OURS) {
        fail_thunk(thread, verdict == FAULT_IS_REAL ? info : NULL, context);
    } else {
        rescue_begin(thread, info, context, nested);
    }
}

void signal_in_runtime(struct thread *thread, siginfo_t *info, struct kernel_context *context, bool nested)
{
    const uint64_t bit = SIGNAL_BIT(info->si_signo);
    const bool is_reserved = (bit & RESERVED_SIGNALS) != 0;
    const bool is_blocked = (bit & thread->signals.blocked) != 0;
    const struct signal_actions *actions = thread->process->actions;
    const uintptr_t handler = actions->of[info->si_signo].handler;
    const bool is_hidden = is_blocked || handler == HANDLER_IGNORE || (handler == HANDLER_DEFAULT && actions->is_init);

    /* Just behind the gate's syscall instruction, what looks like a fault is one that the program has sent itself. */
    if (info->si_signo == SIGSYS && info->si_code == SIGSYS_BY_SECCOMP) {
        on_forbidden_call(thread, info, context);
    } else if ((bit & FAULT_SIGNALS) != 0 && info->si_code > 0 && context->rip != (uintptr_t)gate_restartable_end) {
        on_fault(thread, info, context, nested);
    } else if (signal_is_control(info) && nested && thread->signals.returning) {
        /* The interrupted handler is past its last look at control_resend. Blocked, the signal comes again as the
         * interrupted handler returns. */
        context->mask |= bit;
        SYS(rt_sigprocmask, SIG_BLOCK, &bit, NULL, sizeof bit);
        signal_send_to_self(thread, info);
    } else if (signal_is_control(info) && (nested || thread->deferred != 0)) {
        thread->signals.control_resend = true;
    } else if (is_reserved && (nested || thread->deferred != 0 || (is_hidden && !signal_is_control(info)))) {
        if (is_blocked || !is_hidden) {
            pending_keep(thread, info);
        }
        if (thread->deferred == 0) {
            note_hidden_interruption(thread, context);
        }
    } else {
        context->flags &= signal_is_step(info) ? ~(uint64_t)FLAG_TRAP : UINT64_MAX;
        defer(thread, info, context);
    }
}
