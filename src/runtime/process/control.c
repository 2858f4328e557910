#include "runtime/process/control.h"

#include "runtime/base/control_signal.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/code/policy.h"
#include "runtime/guard/guard.h"
#include "runtime/objects/line_locks.h"
#include "runtime/objects/registry.h"
#include "runtime/process/detach_request.h"
#include "runtime/sync/order.h"
#include "runtime/watch/lifetimes.h"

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
        if (runtime_has(OPTION_LOCKS)) {
            order_log_bare(thread, SYNC_RESUME, 0);
        }
        lines_unlock_all(thread);
        lifetimes_resumed(thread);
    }
    runtime_unlock();
}

void control_catch_up(struct thread *thread)
{
    if (runtime.trace != NULL && !runtime.ended && runtime.trace->pause_requests != runtime.pause_requests) {
        thread->signals.control_pending = true;
        control_signal_send(thread);
    }
}

void control_await_senders(void)
{
    enum { NAP_NS = 100000, MOST_NAPS = 10000 };
    for (unsigned naps = 0; runtime.trace != NULL && runtime.trace->control_senders != 0 && naps < MOST_NAPS; naps++) {
        sleep_ns(NAP_NS);
    }
}

bool runtime_give_up(struct thread *thread, const char *cause)
{
    report(GAP_DISARMED, "Recording stopped in process %u because %s.", thread->process->pid, cause);
    control_end(thread);
    return detach_soon(thread);
}
