/*
 * Logging what orders threads. A release is logged before it takes effect and an acquire afterwards, and both are timed
 * under their key's line lock, so an acquire is later than every release that it can have seen.
 *
 * The guard is open, and no line lock is held. Nothing is logged while recording is paused.
 */
#ifndef ICHNAEA_RUNTIME_SYNC_ORDER_H
#define ICHNAEA_RUNTIME_SYNC_ORDER_H

#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/pages.h"
#include "runtime/log/sync_records.h"
#include "runtime/objects/line_locks.h"
#include "runtime/sync/keys.h"
#include "runtime/unwind/stacks.h"

static inline struct sync_operand operand_at(struct thread *thread, enum sync_primitive primitive, uintptr_t address)
{
    return (struct sync_operand){.key = key_of_memory(thread, address), .address = address, .primitive = primitive};
}

/* The record also names the watched object that holds the operand, which is the result. */
struct object_place order_log(struct thread *thread, struct sync_operand operand, enum sync_operation operation,
                              uint32_t stack);

/* For an operation that has no operand. */
static inline void order_log_bare(struct thread *thread, enum sync_operation operation, uint32_t stack)
{
    order_log(thread, (struct sync_operand){0}, operation, stack);
}

/* The stack of the instruction at `pc`, or 0 while paused. */
static inline uint32_t order_stack(struct thread *thread, uintptr_t pc)
{
    return likely(runtime_is_recording()) ? stack_capture(thread, pc)->id : 0;
}

/* The watched object that holds the address. Unlike the rest, it needs that line's lock. */
struct object_place order_find_object(uintptr_t address);

/* What order_log does for private memory while the process is recording. */
ALWAYS_INLINE struct object_place order_log_private(struct thread *thread, struct sync_operand operand, uint32_t stack)
{
    struct trace_lock *lock = &line_locks[line_lock_number(operand.address)];
    const bool is_threaded = runtime_is_threaded();
    if (is_threaded) {
        lock_take(lock, thread->lock_owner, LOCK_PRIVATE);
        thread->log.last_time = max_u64(thread->log.last_time, lock->last_time);
    }
    const uint64_t time = log_now(thread);
    const struct object_place place =
        page_is_pinned(operand.address) ? order_find_object(operand.address) : (struct object_place){0};
    if (is_threaded) {
        lock->last_time = time;
        lock_release(lock, thread->lock_owner);
    }
    operand.object = place.id;
    operand.offset = place.offset;
    log_sync(thread, &operand, stack, time);
    return place;
}

#endif
