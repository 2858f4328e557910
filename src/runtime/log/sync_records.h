/* Appending the records of --locks and --stall. */
#ifndef ICHNAEA_RUNTIME_LOG_SYNC_RECORDS_H
#define ICHNAEA_RUNTIME_LOG_SYNC_RECORDS_H

#include "format/sync.h"
#include "runtime/log/log.h"

/* An entry of thread_log.locks. */
struct held_lock {
    struct sync_operand operand;
    uint32_t depth;
};

static inline struct held_lock *held_locks(const struct thread *thread)
{
    return (struct held_lock *)thread->log.locks.bytes;
}

static inline size_t held_lock_count(const struct thread *thread)
{
    return thread->log.locks.size / sizeof(struct held_lock);
}

/* The locks that the thread holds are to be listed before its next record, because they have changed without one. */
static inline void log_restate_locks(struct thread *thread)
{
    thread->log.has_unlogged_locks = true;
    log_change_thread(thread);
}

/* The caller has checked that the process is recording. */
static inline void log_sync(struct thread *thread, const struct sync_operand *operand, uint32_t stack, uint64_t time)
{
    struct sync_record *record = log_begin(thread, RECORD_SYNC, sizeof *record, stack, time);
    if (record != NULL) {
        record->operand = *operand;
        log_commit(thread, sizeof *record, true);
    }
}

#endif
