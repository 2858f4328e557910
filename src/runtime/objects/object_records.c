#include "runtime/objects/object_records.h"

#include "runtime/base/assertions.h"
#include "runtime/guard/program_memory.h"
#include "runtime/log/log.h"
#include "runtime/objects/line_locks.h"
#include "runtime/objects/observers.h"
#include "runtime/unwind/goroutine.h"

/* A heap block's type is inferred from this, so it must outlast the ring's loss of the `watch` event. */
static uint32_t allocating_stack(const struct object *object)
{
    const bool has_it = object->class->origin == ORIGIN_ALLOC && object->observer == OBSERVER_NONE &&
                        (object->traits & BLOCK_IS_KEPT) == 0;
    return has_it ? object->cookie : 0;
}

static struct object_record *begin_object(struct thread *thread, const struct object *object, enum object_step step,
                                          size_t kept, uint64_t time)
{
    struct object_record *record = log_begin(thread, RECORD_OBJECT, sizeof *record + kept, 0, time);
    if (record == NULL) {
        runtime.trace->dropped += step <= STEP_UNWATCH;
        return NULL;
    }
    record->timed.stack = step == STEP_RESTATE ? allocating_stack(object) : 0;
    record->object = object->id;
    record->class_id = object->class->id;
    record->address = object->address;
    record->size = object->size;
    record->kept = 0;
    record->step = step;
    record->flags =
        ((object->state & OBJECT_IS_SHARED) != 0 ? OBJECT_SHARED : 0) | (runtime.paused ? OBJECT_PAUSED : 0);
    thread->log.restated[object->id % RESTATED_SLOTS] = object->id;
    return record;
}

struct object_record *record_object(struct thread *thread, const struct object *object, enum object_step step,
                                    uint32_t stack, uint32_t flags)
{
    ASSERT(lines_are_held(thread, object->address, object->size));
    if (runtime.trace == NULL || runtime.ended) {
        return NULL;
    }
    goroutine_note(thread);
    /* A snapshot must not be what fills a small trace. */
    const size_t limit = min_u64(min_u64(TRACE_MAX_SNAPSHOT_BYTES, runtime.trace->capacity / 4),
                                 log_record_limit() - sizeof(struct object_record));
    const size_t kept = records_keep_values() && (flags & OBJECT_STALE) == 0 ? min_u64(object->size, limit) : 0;
    struct object_record *record = begin_object(thread, object, step, kept, lines_now(thread));
    if (record == NULL) {
        return NULL;
    }
    record->timed.stack = step == STEP_RESTATE ? record->timed.stack : stack;
    record->kept = (uint32_t)program_read(record + 1, object->address, kept);
    record->flags |= flags | (record->kept < kept ? OBJECT_UNREADABLE : 0);
    log_end(thread, record);
    return record;
}

bool record_needs_restating(const struct thread *thread, const struct object *object)
{
    return runtime.trace->config.ring_size != 0 && thread->log.restated[object->id % RESTATED_SLOTS] != object->id;
}

void record_restate(struct thread *thread, const struct object *object, uint64_t time)
{
    log_end(thread, begin_object(thread, object, STEP_RESTATE, 0, time));
}
