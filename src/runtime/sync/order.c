#include "runtime/sync/order.h"

#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/log/sync_records.h"
#include "runtime/objects/index.h"
#include "runtime/objects/object.h"
#include "runtime/unwind/stacks.h"

static void note_object(void *context, uint32_t index)
{
    struct sync_operand *operand = context;
    const struct object *object = object_at(index);
    if ((object->state & ~(OBJECT_IS_SHARED | OBJECT_IS_SPECIAL)) == OBJECT_IS_LIVE) {
        operand->object = object->id;
        operand->offset = (uint32_t)(operand->address - object->address);
    }
}

void order_find_object(struct sync_operand *operand)
{
    operand->object = operand->offset = 0;
    if (page_is_pinned(operand->address) && primitive_is_in_memory(operand->primitive)) {
        index_visit(operand->address, 1, note_object, operand);
    }
}

/* Memory takes the locks that an access to it would. */
static struct line_set lines_of(const struct sync_operand *operand)
{
    if (!primitive_is_in_memory(operand->primitive)) {
        return (struct line_set){.shared = UINT64_C(1) << hash_mix(0, operand->key) % TRACE_SHARED_LOCKS};
    }
    return (struct line_set){.own = UINT64_C(1) << line_lock_number(operand->address),
                             .shared = UINT64_C(1) << (operand->address >> LINE_SHIFT) % TRACE_SHARED_LOCKS};
}

static __attribute__((noinline)) uint64_t time_among_processes(struct thread *thread, struct sync_operand *operand)
{
    lines_lock(thread, lines_of(operand));
    const uint64_t time = lines_now(thread);
    order_find_object(operand);
    lines_unlock(thread);
    return time;
}

static inline uint64_t time_in_process(struct thread *thread, struct sync_operand *operand)
{
    struct trace_lock *lock = &line_locks[line_lock_number(operand->address)];
    const bool is_threaded = runtime_is_threaded();
    if (is_threaded) {
        lock_take(lock, thread->lock_owner, LOCK_PRIVATE);
        thread->log.last_time = max_u64(thread->log.last_time, lock->last_time);
    }
    const uint64_t time = log_now(thread);
    order_find_object(operand);
    if (is_threaded) {
        lock->last_time = time;
        lock_release(lock, thread->lock_owner);
    }
    return time;
}

void order_log(struct thread *thread, struct sync_operand *operand, enum sync_operation operation, uint32_t stack)
{
    operand->operation = (uint8_t)operation;
    if (likely(runtime_is_recording())) {
        const bool is_private = (operand->key & SYNC_KEY_HASHED) == 0 && primitive_is_in_memory(operand->primitive);
        const uint64_t time =
            likely(is_private) ? time_in_process(thread, operand) : time_among_processes(thread, operand);
        log_sync(thread, operand, stack, time);
    }
}

void order_log_bare(struct thread *thread, enum sync_operation operation, uint32_t stack)
{
    order_log(thread, &(struct sync_operand){0}, operation, stack);
}

uint32_t order_stack(struct thread *thread, uintptr_t pc)
{
    return likely(runtime_is_recording()) ? stack_capture(thread, pc)->id : 0;
}
