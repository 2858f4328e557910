#include "runtime/log/hold.h"

#include "runtime/base/runtime.h"
#include "runtime/log/log.h"

void hold_begin(struct thread *thread)
{
    struct thread_log *log = &thread->log;
    const struct trace_header *trace = runtime.trace;
    if (trace == NULL || trace->recorder_pid == 0 || trace->config.ring_size != 0 ||
        (log->held != NULL && log->held->hold == log->held_since)) {
        return;
    }
    if (log->chunk == NULL) {
        log_refill(thread, sizeof(struct timed_record), 0);
    }
    log->held = log->chunk;
    if (log->held != NULL) {
        log->held_since = cpu_ticks() & ~HOLD_FIRM;
        atomic_store_explicit(&log->held->hold, log->held_since, memory_order_release);
    }
}

/* A chunk whose hold was broken may be another thread's by now. */
static bool replace_hold(struct thread_log *log, uint64_t value)
{
    uint64_t own = log->held_since;
    return atomic_compare_exchange_strong(&log->held->hold, &own, value);
}

bool hold_confirm(struct thread *thread)
{
    struct thread_log *log = &thread->log;
    if (log->held == NULL || (log->held_since & HOLD_FIRM) != 0) {
        return true;
    }
    const bool is_intact = replace_hold(log, log->held_since | HOLD_FIRM);
    log->held_since |= is_intact ? HOLD_FIRM : 0;
    return is_intact;
}

bool hold_confirm_call(struct thread *thread)
{
    if (hold_confirm(thread)) {
        return true;
    }
    report(NOTICE_LATE_CALL, "A system call was blocked while very many other events were recorded. Its events are "
                             "marked late: they have the time of its return, not of its entry.");
    return false;
}

void hold_end(struct thread *thread)
{
    struct thread_log *log = &thread->log;
    if (log->held != NULL) {
        replace_hold(log, 0);
        log->held = NULL;
    }
}
