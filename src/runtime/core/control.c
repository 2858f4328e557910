#include "runtime/core/control.h"

#include "runtime/attach/break.h"
#include "runtime/attach/detach.h"
#include "runtime/attach/remote.h"
#include "runtime/core/runtime.h"
#include "runtime/guard/guard.h"
#include "runtime/lifetimes/lifetimes.h"
#include "runtime/objects/line_locks.h"
#include "runtime/objects/registry.h"
#include "runtime/patch/policy.h"
#include "runtime/signal/handler.h"

/* Logs the step for every object and sets the flag, with no access between. */
static void switch_off(struct thread *thread, enum object_step step, bool *flag)
{
    runtime_lock();
    if (!*flag) {
        lines_lock_all(thread);
        registry_log_all(thread, step, 0, NULL);
        *flag = true;
        runtime_refresh();
        lines_unlock_all(thread);
        guard_lift(0, USER_ADDRESS_END);
        patch_undo_accesses();
    }
    runtime_unlock();
}

void control_pause(struct thread *thread)
{
    switch_off(thread, STEP_PAUSE, &runtime.paused);
}

void control_end(struct thread *thread)
{
    switch_off(thread, STEP_LEAVE, &runtime.ended);
}

void control_resume(struct thread *thread)
{
    runtime_lock();
    if (runtime.paused) {
        lines_lock_all(thread);
        runtime.paused = false;
        runtime_refresh();
        guard_restore(0, USER_ADDRESS_END);
        registry_log_all(thread, STEP_RESUME, 0, NULL);
        lines_unlock_all(thread);
        lifetimes_resumed(thread);
    }
    runtime_unlock();
}

void control_obey(struct thread *thread, struct kernel_context *context)
{
    const bool told = thread->signals.told;
    thread->signals.told = false;
    if (thread->debugger_waits != 0) {
        thread->debugger_waits = 0;
        runtime_give_up(thread, DEBUGGER_CAUSE);
    }
    if (thread->touch.at_break) {
        /* The rest waits until the process is continued. */
        thread->signals.told = told;
        thread->signals.summoned = told || detach_is_due(thread);
        break_prepare();
    } else if (detach_is_due(thread)) {
        control_end(thread);
        detach_now(thread, context);
    } else if (told && runtime.trace != NULL) {
        runtime.pause_orders = runtime.trace->pause_orders;
        (runtime.trace->paused != 0 ? control_pause : control_resume)(thread);
    }
}

void control_catch_up(struct thread *thread)
{
    if (runtime.trace != NULL && !runtime.ended && runtime.trace->pause_orders != runtime.pause_orders) {
        thread->signals.told = true;
        signal_summon(thread);
    }
}

void control_await_senders(void)
{
    enum { NAP_NS = 100000, MOST_NAPS = 10000 };
    for (unsigned naps = 0; runtime.trace != NULL && runtime.trace->senders != 0 && naps < MOST_NAPS; naps++) {
        sleep_ns(NAP_NS);
    }
}

bool runtime_give_up(struct thread *thread, const char *cause)
{
    report(GAP_DISARMED, "Recording stopped in process %u because %s.", thread->process->pid, cause);
    control_end(thread);
    return detach_soon(thread);
}
