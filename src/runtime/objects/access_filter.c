#include "runtime/objects/access_filter.h"

#include "format/condition.h"
#include "format/writer.h"
#include "runtime/arch/sys.h"
#include "runtime/guard/program_memory.h"
#include "runtime/objects/object_records.h"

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
        const size_t got = program_read(now, access->start + done, min_u64(sizeof now, access->size - done));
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
    program_read(&value, object->address, min_u64(object->size, sizeof value));
    return condition_holds(trace_at(runtime.trace, class->condition), value >> class->bit_offset);
}

uint16_t access_filtered_flags(const struct access *access)
{
    if ((access->flags & ACCESS_WRITE) == 0) {
        return runtime_has(OPTION_WRITES | OPTION_CHANGES) || access->stack->ignored ? 0 : access->flags;
    }
    const enum change change = runtime_has(OPTION_CHANGES) ? change_made(access) : CHANGED_WATCHED_BITS;
    if (change == CHANGED_NOTHING) {
        return 0;
    }
    if (change == CHANGED_OTHER_BITS || access->stack->ignored) {
        return records_keep_values() ? access->flags | ACCESS_HIDDEN : 0;
    }
    return access->flags | (matches_break(access->object) ? ACCESS_BREAK : 0);
}
