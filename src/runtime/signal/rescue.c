#include "runtime/signal/rescue.h"

#include "runtime/attach/detach.h"
#include "runtime/attach/door.h"
#include "runtime/core/control.h"
#include "runtime/core/lock.h"
#include "runtime/core/runtime.h"
#include "runtime/gate/gate.h"
#include "runtime/objects/line_locks.h"
#include "runtime/patch/alias_use.h"
#include "runtime/signal/fatal.h"
#include "runtime/trace/log.h"

static void report_crash(struct thread *thread, void *outcome)
{
    const struct crash *crash = &thread->crash;
    const char *advice = "The program may have overwritten the tracer's memory; if not, please report this.";
    report(GAP_DISARMED, "%s process %u: the tracer faulted at offset 0x%lx of its library, on address 0x%lx. %s",
           (const char *)outcome, thread->process->pid, crash->rip - runtime_text_start(), crash->address, advice);
}

void rescue_begin(struct thread *thread, const siginfo_t *info, struct kernel_context *context, bool nested)
{
    thread->crash = (struct crash){.rip = context->rip, .address = (uintptr_t)info->si_addr};
    door.broken = 1;
    context->flags &= ~(uint64_t)FLAG_DIRECTION;
    if (thread->attempt_rsp != 0) {
        context->rip = (uintptr_t)attempt_failed;
        context->rsp = thread->attempt_rsp;
    } else if (!nested && thread->way_back != 0 && detach_is_possible(thread)) {
        if (thread->regs_before != NULL) {
            thread->regs = *thread->regs_before;
            thread->regs_before = NULL;
        }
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

void rescue_free_holdings(struct thread *thread)
{
    lines_abandon(thread);
    locks_abandon(thread->lock_owner);
    alias_leave(thread);
}

static void drop_work(struct thread *thread)
{
    attempt(unlock_lines, thread, NULL);
    rescue_free_holdings(thread);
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
    thread->opened_pages = (struct buffer){0};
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
    thread_continue_at(thread, thread->way_back);
    thread->way_back = 0;
    rescue_disarm(thread);
    detach_soon(thread);
}
