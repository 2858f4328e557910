#include "runtime/guard/stop.h"

#include "format/writer.h"
#include "runtime/base/control_signal.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/base/text.h"

/* Once the trace has a gap anyway, little is gained by making the program wait. */
#define PATIENCE_NS UINT64_C(250000000)
#define LATER_PATIENCE_NS UINT64_C(2000000)

/* For a stop that should wait for no other thread, but could, as through userfaultfd. */
#define LONGEST_STOP_NS UINT64_C(5000000000)

#define OPEN_END "the process ended."

_Atomic uint32_t stops_enforced;

static _Atomic uint32_t waiters;
static bool has_run_out;

void stop_interrupt_others(const struct thread *thread)
{
    if (!runtime_is_threaded()) {
        return;
    }
    leaf_lock();
    /* Now a thread that leaves the gate either sees what the caller has written, or is seen to have left. */
    bool is_certain = threads_synchronise();
    for (struct thread *other = thread_list(); other != NULL; other = other->next) {
        if (other != thread && other->in_use != 0 && other->tid != 0 && !other->guard.stop.is_in_gate) {
            control_signal_send(other);
        }
    }
    is_certain = is_certain && threads_synchronise();
    leaf_unlock();
    if (!is_certain) {
        report(GAP_PAGE_OPEN,
               "Accesses by other threads may be missing: Ichnaea could not stop those threads while it changed a "
               "page's protection, because the process is not allowed to call membarrier; allow that call.");
    }
}

void stop_begin(struct thread *thread)
{
    struct thread_stop *stop = &thread->guard.stop;
    if (!runtime_is_threaded() || stop->is_enforced) {
        return;
    }
    leaf_lock();
    stop->has_begun = stop->is_enforced = true;
    stop->began_ns = trace_host_clock().monotonic_ns;
    stop->deadline_ns = stop->began_ns + LONGEST_STOP_NS;
    stop->excuse[0] = '\0';
    stops_enforced++;
    stop_interrupt_others(thread);
    leaf_unlock();
}

/* The time as `ichnaea log` shows it. */
static void format_now(char *text, size_t room, const char *ending)
{
    const uint64_t microseconds = (trace_host_clock().monotonic_ns - runtime.trace->started.monotonic_ns) / 1000;
    char fraction[8];
    text_format(fraction, sizeof fraction, "%lu", 1000000 + microseconds % 1000000);
    text_format(text, room, "%lu.%s s%s", microseconds / 1000000, fraction + 1, ending);
}

static void cease_enforcing(struct thread_stop *stop)
{
    stops_enforced -= stop->is_enforced;
    stop->is_enforced = false;
    if (waiters != 0) {
        word_wake(&stops_enforced);
    }
}

void stop_end(struct thread *thread)
{
    struct thread_stop *stop = &thread->guard.stop;
    leaf_lock();
    const uint64_t now = trace_host_clock().monotonic_ns;
    const uint64_t length = now - stop->began_ns;
    const bool is_insistent = stop->is_enforced && waiters != 0 && stop->began_ns - stop->ended_ns < 2 * length;
    stop->owed_ns = is_insistent ? length : 0;
    stop->ended_ns = now;
    cease_enforcing(stop);
    if (stop->interval_end != NULL && runtime.trace != NULL) {
        format_now(stop->interval_end, sizeof OPEN_END, ".");
    }
    stop->interval_end = NULL;
    stop->has_begun = false;
    leaf_unlock();
}

void stop_limit(struct thread *thread, const char *excuse)
{
    struct thread_stop *stop = &thread->guard.stop;
    leaf_lock();
    text_format(stop->excuse, sizeof stop->excuse, "%s", excuse);
    stop->deadline_ns = trace_host_clock().monotonic_ns + (has_run_out ? LATER_PATIENCE_NS : PATIENCE_NS);
    leaf_unlock();
}

/* The gap is reported at once, since the call may never return. */
static void give_up(struct thread *owner)
{
    struct thread_stop *stop = &owner->guard.stop;
    if (runtime_is_recording() && stop->interval_end == NULL) {
        char now[24];
        char text[sizeof runtime.trace->diagnostics[0].text];
        _Static_assert(sizeof stop->excuse + sizeof ", from  to " + sizeof now + sizeof OPEN_END <= sizeof text,
                       "the interval must not be cut off");
        if (stop->excuse[0] == '\0') {
            text_format(
                stop->excuse, sizeof stop->excuse,
                "Accesses may be missing: thread %u kept a watched page unprotected while it waited for another thread",
                owner->tid);
        }
        format_now(now, sizeof now, "");
        const size_t length = text_format(text, sizeof text, "%s, from %s to " OPEN_END, stop->excuse, now);
        char *kept = trace_report(runtime.trace, GAP_PAGE_OPEN, owner->process->pid, text);
        stop->interval_end = kept != NULL ? kept + length - strlen(OPEN_END) : NULL;
    }
    has_run_out = true;
    cease_enforcing(stop);
}

static void give_up_overdue(void)
{
    const uint64_t now = trace_host_clock().monotonic_ns;
    leaf_lock();
    for (struct thread *owner = thread_list(); owner != NULL; owner = owner->next) {
        const struct thread_stop *stop = &owner->guard.stop;
        if (stop->is_enforced && now > stop->deadline_ns) {
            give_up(owner);
        }
    }
    leaf_unlock();
}

void stop_await(struct thread *thread)
{
    static const struct timespec between_checks = {.tv_nsec = LATER_PATIENCE_NS};
    struct thread_stop *stop = &thread->guard.stop;
    waiters++;
    for (uint32_t stops = stops_enforced; stops > (uint32_t)stop->is_enforced; stops = stops_enforced) {
        word_wait(&stops_enforced, stops, &between_checks);
        if (stops_enforced != 0) {
            give_up_overdue();
        }
    }
    waiters--;
}

void stop_repay(struct thread *thread)
{
    sleep_ns(thread->guard.stop.owed_ns);
    thread->guard.stop.owed_ns = 0;
}

void stop_after_fork(void)
{
    waiters = 0;
}
