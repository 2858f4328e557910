#include "runtime/objects/records.h"

#include "format/condition.h"
#include "runtime/core/runtime.h"
#include "runtime/core/table.h"
#include "runtime/core/text.h"
#include "runtime/guard/guard.h"
#include "runtime/objects/line_locks.h"
#include "runtime/patch/alias_use.h"
#include "runtime/trace/log.h"

static struct table counts;

static bool keeps_values(void)
{
    return !runtime_has(OPTION_NO_VALUES | OPTION_COUNT);
}

static struct object_record *begin_object(struct thread *thread, const struct object *object, enum object_step step,
                                          size_t kept, uint64_t time)
{
    struct object_record *record = log_begin(thread, RECORD_OBJECT, sizeof *record + kept, 0, time);
    if (record == NULL) {
        runtime.trace->dropped += step <= STEP_UNWATCH;
        return NULL;
    }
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
    if (runtime.trace == NULL || runtime.ended) {
        return NULL;
    }
    /* A snapshot must not be what fills a small trace. */
    const size_t limit = min_u64(min_u64(TRACE_MAX_SNAPSHOT_BYTES, runtime.trace->capacity / 4),
                                 log_record_limit() - sizeof(struct object_record));
    const size_t kept = keeps_values() && (flags & OBJECT_STALE) == 0 ? min_u64(object->size, limit) : 0;
    struct object_record *record = begin_object(thread, object, step, kept, lines_now(thread));
    if (record == NULL) {
        return NULL;
    }
    if (alias_distance(object->address, 1) == 0) {
        guard_open_range(thread, object->address, kept);
    }
    record->timed.stack = stack;
    record->kept = (uint32_t)alias_read(record + 1, object->address, kept);
    record->flags |= flags | (record->kept < kept ? OBJECT_UNREADABLE : 0);
    log_end(thread, record);
    return record;
}

bool record_needs_restating(const struct thread *thread, const struct object *object)
{
    return runtime.trace->config.ring_size != 0 && thread->log.restated[object->id % RESTATED_SLOTS] != object->id;
}

static void count(const struct access *access)
{
    const uint64_t key = hash_mix(hash_mix(access->via, access->object->id), (uint64_t)access->stack->id << 32) | 1U;
    struct count_meta *counter = table_get(&counts, key);
    if (counter == NULL || counter->object != access->object->id || counter->stack != access->stack->id) {
        counter = trace_begin_meta(runtime.trace, sizeof *counter);
        if (counter == NULL) {
            runtime.trace->dropped++;
            return;
        }
        counter->object = access->object->id;
        counter->stack = access->stack->id;
        counter->via = access->via;
        trace_publish_meta(counter, META_COUNT);
        table_put(&counts, key, counter);
    }
    if ((access->flags & ACCESS_WRITE) == 0) {
        counter->reads++;
    } else if ((access->flags & ACCESS_READ) == 0) {
        counter->writes++;
    } else {
        counter->updates++;
    }
}

void record_counts_clear(void)
{
    table_clear(&counts);
}

/* The bits of one of the object's bytes that are watched. */
static uint8_t watched_bits(const struct class_meta *class, size_t offset)
{
    if (class->bit_size == 0) {
        return UINT8_MAX;
    }
    const size_t first = max_u64(class->bit_offset, offset * 8);
    const size_t end = min_u64((size_t) class->bit_offset + class->bit_size, offset * 8 + 8);
    return first < end ? (uint8_t)(((1U << (end - first)) - 1) << (first - offset * 8)) : 0;
}

enum change { CHANGED_NOTHING, CHANGED_OTHER_BITS, CHANGED_WATCHED_BITS };

static enum change change_made(const struct access *access)
{
    if (access->kept < access->size || (access->flags & ACCESS_OLD_UNKNOWN) != 0) {
        return CHANGED_WATCHED_BITS;
    }
    enum change change = CHANGED_NOTHING;
    uint8_t now[256];
    for (size_t done = 0; done < access->size; done += sizeof now) {
        const size_t got = alias_read(now, access->start + done, min_u64(sizeof now, access->size - done));
        for (size_t i = 0; i < got; i++) {
            const uint8_t difference = now[i] ^ access->old[done + i];
            if (difference == 0) {
                continue;
            }
            const size_t offset = access->start + done + i - access->object->address;
            if ((difference & watched_bits(access->object->class, offset)) != 0) {
                return CHANGED_WATCHED_BITS;
            }
            change = CHANGED_OTHER_BITS;
        }
    }
    return change;
}

static bool matches_break(const struct object *object)
{
    const struct class_meta *class = object->class;
    if ((class->flags & CLASS_BREAK_ON_VALUE) == 0) {
        return (class->flags & CLASS_BREAK) != 0;
    }
    unsigned __int128 value = 0;
    alias_read(&value, object->address, min_u64(object->size, sizeof value));
    return condition_holds(trace_at(runtime.trace, class->condition), value >> class->bit_offset);
}

/* The access's flags as the options would have them, or 0 if it leaves no record. */
static uint16_t filtered_flags(const struct access *access)
{
    if ((access->flags & ACCESS_WRITE) == 0) {
        return runtime_has(OPTION_WRITES | OPTION_CHANGES) || access->stack->ignored ? 0 : access->flags;
    }
    const enum change change = runtime_has(OPTION_CHANGES) ? change_made(access) : CHANGED_WATCHED_BITS;
    if (change == CHANGED_NOTHING) {
        return 0;
    }
    if (change == CHANGED_OTHER_BITS || access->stack->ignored) {
        return keeps_values() ? access->flags | ACCESS_HIDDEN : 0;
    }
    return access->flags | (matches_break(access->object) ? ACCESS_BREAK : 0);
}

static void write_values(uint8_t *out, const struct access *access, size_t kept)
{
    if ((access->flags & ACCESS_OLD_UNKNOWN) != 0) {
        alias_read(out, access->start, kept);
    } else {
        memcpy(out, access->old, kept);
    }
    if ((access->flags & ACCESS_WRITE) != 0) {
        alias_read(out + kept, access->start, kept);
    }
    if (access->loaded != NULL) {
        memcpy(out + 2 * kept, access->loaded, kept);
    }
}

static struct access_record *begin_access(struct thread *thread, const struct access *access, size_t payload)
{
    const size_t size = RECORD_ALIGN(sizeof(struct access_record) + payload);
    const uint64_t time = access->time != 0 ? access->time : lines_now(thread);
    /* The description and the access go into one chunk, which may outlive the object's earlier records. */
    if (runtime.trace->config.ring_size != 0 &&
        log_reserve(thread, size + sizeof(struct object_record), time) != NULL &&
        record_needs_restating(thread, access->object)) {
        log_end(thread, begin_object(thread, access->object, STEP_RESTATE, 0, time));
    }
    return log_begin(thread, RECORD_ACCESS, size, access->stack->id, time);
}

void record_access(struct thread *thread, const struct access *access)
{
    const struct object *object = access->object;
    uint16_t flags = runtime_is_recording() && (object->state & OBJECT_IS_SILENT) == 0 ? filtered_flags(access) : 0;
    if (flags == 0) {
        return;
    }
    thread->touch.at_break |= (flags & ACCESS_BREAK) != 0;
    thread->touch.has_followups |= thread->touch.at_break;
    if (runtime_has(OPTION_COUNT)) {
        count(access);
        return;
    }
    const size_t values = 1U + ((flags & ACCESS_WRITE) != 0) + (access->loaded != NULL);
    size_t kept = min_u64(min_u64(access->kept, TRACE_MAX_EVENT_BYTES), log_record_limit() / values);
    if (!keeps_values()) {
        flags |= ACCESS_NO_VALUES;
        kept = 0;
    } else if (kept < access->size) {
        flags |= ACCESS_TRUNCATED;
        kept &= ~(size_t)7;
    }
    struct access_record *record = begin_access(thread, access, values * kept);
    if (record == NULL) {
        runtime.trace->dropped += (flags & ACCESS_HIDDEN) == 0;
        return;
    }
    record->object = object->id;
    record->length = access->size;
    record->offset = (uint32_t)(access->start - object->address);
    record->flags = flags | (access->loaded != NULL ? ACCESS_LOADED : 0) |
                    ((object->state & OBJECT_IS_FREED) != 0 ? ACCESS_FREED : 0);
    record->via = access->via;
    write_values((uint8_t *)(record + 1), access, kept);
    log_end(thread, record);
}
