#include "runtime/main/rescue.h"

#include "runtime/arch/syscall_call.h"
#include "runtime/base/control_signal.h"
#include "runtime/base/runtime.h"
#include "runtime/gate/gate.h"
#include "runtime/guard/views.h"
#include "runtime/log/file.h"
#include "runtime/log/log.h"
#include "runtime/main/attach.h"
#include "runtime/main/detach.h"
#include "runtime/main/dispatch.h"
#include "runtime/main/traps.h"
#include "runtime/objects/line_locks.h"
#include "runtime/process/control.h"
#include "runtime/process/detach_request.h"
#include "runtime/process/fatal.h"
#include "runtime/process/process.h"
#include "runtime/signal/mask.h"

static void report_crash(struct thread *thread, void *outcome)
{
    const struct crash *crash = &thread->crash;
    const bool is_in_trace = trace_file_lies_in(crash->address, crash->address + 1);
    const char *advice = is_in_trace ? "That part of the trace file is gone, or could not be stored."
                                     : "The program may have overwritten Ichnaea's memory; if not, please report this.";
    report(GAP_DISARMED, "%s process %u: Ichnaea faulted at offset 0x%lx of its library, on address 0x%lx. %s",
           (const char *)outcome, thread->process->pid, crash->rip - runtime_text_start(), crash->address, advice);
}

void rescue_begin(struct thread *thread, const siginfo_t *info, struct kernel_context *context, bool nested)
{
    thread->crash = (struct crash){.rip = context->rip, .address = (uintptr_t)info->si_addr};
    attach_abi.broken = 1;
    if (thread->program_fs != 0) {
        cpu_set_fs_base(thread->program_fs);
        thread->program_fs = 0;
    }
    context->flags &= ~(uint64_t)FLAG_DIRECTION;
    if (thread->attempt_rsp != 0) {
        context->rip = (uintptr_t)attempt_failed;
        context->rsp = thread->attempt_rsp;
    } else if (!nested && thread->recovery_pc != 0 && detach_is_possible(thread)) {
        if (thread->regs_before != NULL) {
            thread->regs = *thread->regs_before;
            thread->regs_before = NULL;
        }
        thread->thunk_rsp = 0;
        context->rip = (uintptr_t)site_failed;
        context->rsp = thread->stack_top;
    } else {
        attempt(report_crash, thread, "A crash ended");
        fatal_raise(thread, info, context);
    }
}

static void unlock_lines(struct thread *thread, void *unused)
{
    (void)unused;
    lines_unlock(thread);
}

static void drop_work(struct thread *thread)
{
    attempt(unlock_lines, thread, NULL);
    process_abandon_thread(thread);
}

bool rescue_try(attempt_work *work, struct thread *thread, void *argument)
{
    const bool done = attempt(work, thread, argument);
    if (!done) {
        drop_work(thread);
    }
    return done;
}

static void end_recording(struct thread *thread, void *unused)
{
    (void)unused;
    control_end(thread);
}

void rescue_disarm(struct thread *thread)
{
    const struct crash crash = thread->crash;
    drop_work(thread);
    thread->touch = (struct touch_state){0};
    guard_forget_open_pages(thread);
    log_forget(thread);
    thread->crash = crash;
    if (!attempt(report_crash, thread, "Recording stopped in")) {
        complain("recording stopped in process %u: the trace file was cut short", thread->process->pid);
    }
    if (!rescue_try(end_recording, thread, NULL)) {
        runtime.ended = true;
        runtime_refresh();
    }
}

void rescue_site(struct thread *thread)
{
    gate_conclude(thread);
    thread->guard.stop.is_in_gate = false;
    thread_continue_at(thread, thread->recovery_pc);
    thread->recovery_pc = 0;
    rescue_disarm(thread);
    detach_soon(thread);
}

/* Arranges for the signal to happen again to the untraced program, unless it was only ours. */
static void take_back(struct thread *thread, void *argument)
{
    const struct arrived_signal *signal = argument;
    const siginfo_t *info = signal->info;
    traps_leave_stub(thread, signal->context);
    if (info->si_signo == DEFERRED_SIGRETURN || (info->si_signo == SIGSYS && info->si_code == SIGSYS_BY_DISPATCH)) {
        signal->context->rip -= SYSCALL_SIZE;
    } else if ((SIGNAL_BIT(info->si_signo) & RESERVED_SIGNALS) == 0) {
        signal_send_to_self(thread, info);
    } else if (!signal_is_control(info) && (info->si_signo == SIGSYS || !signal_is_fault(info))) {
        pending_keep(thread, info);
    }
}

void rescue_detach(struct thread *thread, struct arrived_signal *signal)
{
    if (rescue_try(take_back, thread, signal) && detach_soon(thread)) {
        detach_now(thread, signal->context);
    } else {
        fatal_raise(thread, &(siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL}, signal->context);
    }
}
