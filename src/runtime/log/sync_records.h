/* Appending the records of --locks and --stall. */
#ifndef ICHNAEA_RUNTIME_LOG_SYNC_RECORDS_H
#define ICHNAEA_RUNTIME_LOG_SYNC_RECORDS_H

#include "format/sync.h"
#include "runtime/base/runtime.h"
#include "runtime/log/log.h"

/* Where a lock lies in a watched object. */
struct object_place {
    uint32_t id; /* or 0 */
    uint32_t offset;
};

/* An entry of thread_log.locks. */
struct held_lock {
    uint64_t key;
    uintptr_t address;
    uint32_t depth;
    uint8_t primitive; /* enum sync_primitive */
    uint8_t operation; /* SYNC_LOCK or SYNC_READ_LOCK */
    struct object_place place;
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
ALWAYS_INLINE void log_sync(struct thread *thread, const struct sync_operand *operand, uint32_t stack, uint64_t time)
{
    struct sync_record *record = log_reserve(thread, sizeof *record, time);
    if (unlikely(record == NULL)) {
        runtime.trace->dropped++;
        return;
    }
    *record = (struct sync_record){{RECORD_HEAD(RECORD_SYNC, sizeof *record), stack, time}, *operand};
    log_commit(thread, sizeof *record, true);
}

#endif
