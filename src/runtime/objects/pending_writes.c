#include "runtime/objects/pending_writes.h"

#include "runtime/arch/syscall_call.h"
#include "runtime/base/runtime.h"
#include "runtime/log/log.h"
#include "runtime/objects/line_locks.h"
#include "runtime/unwind/stacks.h"

static bool can_be_seen_early(const struct thread *thread, const struct object *object)
{
    return (call_is_concurrent(thread) || (object->state & OBJECT_IS_SHARED) != 0) && runtime_is_recording() &&
           (object->state & (OBJECT_IS_HIDDEN | OBJECT_IS_QUIET)) == 0 && !runtime_has(OPTION_COUNT | OPTION_NO_VALUES);
}

static void log_record(struct thread *thread, const struct thread *caller, const struct object *object,
                       struct range range, uint64_t time)
{
    struct pending_write_record *record = log_begin(thread, RECORD_PENDING_WRITE, sizeof *record, 0, time);
    if (record != NULL) {
        record->object = object->id;
        record->length = (uint32_t)(range.end - range.start);
        record->offset = (uint32_t)(range.start - object->address);
        record->tid = caller != thread ? caller->tid : 0;
        record->via = caller->touch.writes.number;
        record->reserved = 0;
        log_end(thread, record);
    }
}

void pending_writes_log(struct thread *thread, const struct object *object, struct range range)
{
    if (can_be_seen_early(thread, object) && range.start - object->address < object->size) {
        thread->touch.writes.state = WRITES_LOGGED;
        goroutine_note(thread);
        log_record(thread, thread, object, range, lines_now(thread));
    }
}

void pending_writes_log_others(struct thread *thread, const struct object *object)
{
    if (!can_be_seen_early(thread, object)) {
        return;
    }
    for (struct thread *other = thread_list(); other != NULL; other = other->next) {
        struct call_writes *writes = &other->touch.writes;
        if (other == thread || other->in_use == 0 || writes->state == WRITES_NONE) {
            continue;
        }
        const struct range range = range_set_within(&writes->ranges, object->address, object_end(object));
        /* The time is taken first, so that it is earlier than that of the call's end. */
        const uint64_t time = range.end != 0 ? lines_now(thread) : 0;
        uint32_t state = WRITES_ANNOUNCED;
        if (range.end != 0 &&
            (atomic_compare_exchange_strong(&writes->state, &state, WRITES_LOGGED) || state == WRITES_LOGGED)) {
            log_record(thread, other, object, range, time);
        }
    }
}

void pending_writes_finish(struct thread *thread, struct range written)
{
    if (atomic_exchange(&thread->touch.writes.state, WRITES_NONE) != WRITES_LOGGED) {
        return;
    }
    const uint32_t stack = stack_capture(thread, thread->regs.rip - SYSCALL_SIZE)->id;
    struct pending_writes_end_record *record =
        log_begin(thread, RECORD_PENDING_WRITES_END, sizeof *record, stack, log_now(thread));
    if (record != NULL) {
        record->start = written.start;
        record->end = written.end;
        log_end(thread, record);
    }
}
