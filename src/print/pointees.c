#include "print/pointees.h"

#include "base/compare.h"
#include "base/text.h"
#include "trace/model/field_patterns.h"
#include "trace/model/tables.h"

/* A block that a pointer is followed to starts being watched just after the store of that pointer. */
enum { WATCH_DELAY = 3 };

static int compare_objects(const void *left, const void *right)
{
    const struct object *a = *(void *const *)left;
    const struct object *b = *(void *const *)right;
    if (a->address != b->address) {
        return a->address < b->address ? -1 : 1;
    }
    return compare_numbers(a->watch_seq, b->watch_seq);
}

/* A trace that is being followed keeps gaining objects, so sorting again waits until that is worth it. */
static const GPtrArray *sorted_objects(struct trace *trace)
{
    GPtrArray *sorted = trace->objects_by_address;
    if (trace->objects->len > sorted->len + sorted->len / 16) {
        for (guint i = sorted->len; i < trace->objects->len; i++) {
            g_ptr_array_add(sorted, trace->objects->pdata[i]);
        }
        g_ptr_array_sort(sorted, compare_objects);
    }
    return sorted;
}

/* The last object that sorts no later than that address and seq. */
static const struct object *last_up_to(const GPtrArray *sorted, uint64_t address, uint64_t seq)
{
    const struct object key = {.address = address, .watch_seq = seq};
    const struct object *key_pointer = &key;
    guint low = 0;
    for (guint high = sorted->len; low < high;) {
        const guint middle = low + (high - low) / 2;
        if (compare_objects(&sorted->pdata[middle], &key_pointer) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low != 0 ? sorted->pdata[low - 1] : NULL;
}

static bool was_live(const struct value_scope *scope, const struct object *object)
{
    const bool ended = object->unwatch_seq != 0 && object->unwatch_seq < scope->seq && object->freed_by == NULL;
    return object->watch_seq <= MAX(scope->seq, scope->seq + WATCH_DELAY) && !ended &&
           trace_image_of(scope->trace, object->space) == trace_image_of(scope->trace, scope->thread->space);
}

static const struct object *find_object(const struct value_scope *scope, uint64_t address)
{
    enum { TRIES = 8 };
    const GPtrArray *sorted = sorted_objects(scope->trace);
    uint64_t start = address;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        const struct object *object = last_up_to(sorted, start, MAX(scope->seq, scope->seq + WATCH_DELAY));
        if (object == NULL || object->address == 0) {
            return NULL;
        }
        if (address - object->address < object->size && was_live(scope, object)) {
            return object;
        }
        start = object->address == start ? start - 1 : object->address;
    }
    return NULL;
}

static void append_object(GString *out, const struct value_scope *scope, const struct object *object, uint32_t offset,
                          enum field_view view)
{
    const enum class_origin origin = object->class->origin;
    text_add(out, "&");
    const bool is_slice = offset != 0 && object->class->type != NULL && object->class->type->role == ROLE_SLICE;
    const struct name_stem stem =
        is_slice ? object_stem(object) : (struct name_stem){object->name, strlen(object->name)};
    text_bytes(out, stem.text, stem.length);
    if (origin == ORIGIN_ALLOC || origin == ORIGIN_POINTER || origin == ORIGIN_MARKED_POINTER) {
        text_add(out, "#");
        text_unsigned(out, object->id);
    }
    const size_t end = out->len;
    if (offset != 0 && !object_append_field(out, object, offset, 1, view)) {
        text_add(out, "+");
        text_unsigned(out, offset);
    } else if (offset != 0) {
        g_string_insert(out, (gssize)end, path_separator(out->str + end));
    }
    if (object->freed_by != NULL && object->unwatch_seq != 0 && object->unwatch_seq < scope->seq) {
        text_add(out, " (freed)");
    }
}

void pointee_append_name(GString *out, const struct value_scope *scope, uint64_t address, enum field_view view)
{
    const bool known = scope != NULL && scope->thread != NULL && address != 0;
    const struct object *object = known ? find_object(scope, address) : NULL;
    const char *name = known ? trace_address_name(scope->trace, scope->thread->space, address, scope->seq) : NULL;
    if (address == 0) {
        text_add(out, "NULL");
    } else if (object != NULL && (name == NULL || object->class->origin == ORIGIN_VARIABLE)) {
        append_object(out, scope, object, (uint32_t)(address - object->address), view);
    } else if (name != NULL) {
        text_add(out, name);
    } else {
        text_address(out, address);
    }
}

void pointee_append_counted(GString *out, const struct value_scope *scope, uint64_t address, uint64_t length,
                            enum field_view view)
{
    const size_t start = out->len;
    pointee_append_name(out, scope, address, view);
    if (out->str[start] != '"') {
        return;
    }
    const char *at = out->str + start + 1;
    uint64_t taken = 0;
    for (; taken < length && *at != '"' && *at != '\0'; taken++) {
        at += at[0] == '\\' && at[1] != '\0' ? 2 : 1;
    }
    g_string_truncate(out, length == UNKNOWN_COUNT ? start : (size_t)(at - out->str));
    if (length == UNKNOWN_COUNT) {
        text_address(out, address);
    } else {
        text_add(out, taken == length ? "\"" : "\"...");
    }
}
