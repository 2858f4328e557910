#include "base/packing.h"
#include "base/text.h"
#include "trace/model/fields.h"

enum { WORD = sizeof(uint64_t), SHORT_CAPACITY = 15 };

bool bytes_are_text(const uint8_t *bytes, size_t size, bool strictly)
{
    while (size != 0 && bytes[size - 1] == 0) {
        size--;
    }
    size_t letters = 0;
    size_t others = 0;
    for (size_t at = 0; at < size;) {
        const size_t length = bytes[at] != 0 && strchr("\t\n\r\033", bytes[at]) != NULL
                                  ? 1
                                  : text_printable_length((const char *)bytes + at, size - at);
        letters += length;
        others += length == 0 && (strictly || bytes[at] != 0);
        at += MAX(length, 1);
    }
    return strictly ? others == 0 && letters > 1 : others == 0 || 3 * others < letters;
}

static bool complete(struct leaf_values *values, const struct leaf *leaf, const struct event *event)
{
    if (!leaf_is_one_value(leaf) || !event_copy_bytes(event, leaf->offset, leaf->size, true, values->completed[1])) {
        return false;
    }
    struct event as_loaded = *event;
    as_loaded.before = event->loaded;
    values->after = values->completed[1];
    values->before =
        event_copy_bytes(event, leaf->offset, leaf->size, false, values->completed[0]) ? values->completed[0] : NULL;
    values->loaded = event_copy_bytes(&as_loaded, leaf->offset, leaf->size, false, values->completed[2])
                         ? values->completed[2]
                         : NULL;
    return true;
}

static bool load_tag(const struct leaf *leaf, const struct event *event, bool after, uint64_t *tag)
{
    return event_copy_bytes(event, (int64_t)leaf->offset + leaf->type->tag_offset, WORD, after, (uint8_t *)tag);
}

static const uint8_t *replace_word(uint8_t *room, uint64_t word)
{
    return memcpy(room, &word, sizeof word);
}

static uint64_t count_elements(uint64_t start, uint64_t end, uint32_t stride)
{
    const uint64_t most_bytes = UINT64_C(1) << 40;
    const bool is_sound = start != 0 && end - start < most_bytes && (end - start) % stride == 0;
    return end == 0 ? 0 : is_sound ? (end - start) / stride : UNKNOWN_COUNT;
}

/* A vector that moves stores its new start first, and its old end then lies in another block. So an old count is given
 * only where that cannot be the case. A new end that gives no count is left as the pointer that it is. */
static void count_from_pointers(struct leaf_values *values, const struct event *event)
{
    static const struct type count = {.kind = TYPE_UNSIGNED, .name = "size_t", .size = WORD, .role = ROLE_COUNT};
    const struct leaf *leaf = &values->part;
    uint64_t old_start = 0;
    uint64_t start = 0;
    if (!load_tag(leaf, event, true, &start)) {
        return;
    }
    const uint64_t now = count_elements(start, load_small(values->after, WORD), leaf->type->stride);
    if (now == UNKNOWN_COUNT) {
        return;
    }
    if (values->before != NULL && load_tag(leaf, event, false, &old_start)) {
        const uint64_t old = count_elements(old_start, load_small(values->before, WORD), leaf->type->stride);
        values->before = replace_word(values->completed[0], old <= now + 1 || old_start != start ? old : UNKNOWN_COUNT);
    }
    if (values->loaded != NULL) {
        values->loaded = replace_word(values->completed[2],
                                      count_elements(start, load_small(values->loaded, WORD), leaf->type->stride));
    }
    values->after = replace_word(values->completed[1], now);
    values->part.type = &count;
}

/* A string that outgrows its own bytes stores its capacity over its text, which is then no old capacity. */
static void correct_old_capacity(struct leaf_values *values, const struct event *event)
{
    enum { UNLIKELY_BYTES = 3 };
    uint64_t length = 0;
    if (!event_is_store(event) || values->before == NULL || !load_tag(&values->part, event, false, &length)) {
        return;
    }
    const uint64_t old = load_small(values->before, WORD);
    const size_t letters = strnlen((const char *)values->before, WORD);
    const bool fits_length = length <= SHORT_CAPACITY && letters == MIN(length, WORD);
    if (old < SHORT_CAPACITY || old > UINT32_MAX ||
        ((fits_length || letters >= UNLIKELY_BYTES) && bytes_are_text(values->before, letters, false))) {
        values->before = replace_word(values->completed[0], SHORT_CAPACITY);
    }
}

static const uint8_t *measure(uint8_t *room, const uint8_t *pointer, uint64_t length, bool is_known)
{
    const uint64_t top = is_known ? MIN(length, UINT8_MAX - 1) + 1 : 0;
    return pointer != NULL ? replace_word(room, load_small(pointer, WORD) | top << MEASURED_SHIFT) : NULL;
}

/* Programs store the pointer and the length in the order in which they lie, but Go the length first. So a store to the
 * pointer alone finds a length that belongs to only one of its two values. */
static void measure_pointer(struct leaf_values *values, const struct event *event)
{
    static const struct type measured[] = {
        {.kind = TYPE_POINTER, .name = "pointer", .size = WORD, .role = ROLE_MEASURED_POINTER},
        {.kind = TYPE_POINTER,
         .name = "pointer",
         .size = WORD,
         .role = ROLE_MEASURED_POINTER,
         .notation = NOTATION_GO}};
    const struct leaf *leaf = &values->part;
    const uint64_t old = values->before != NULL ? load_small(values->before, WORD) : 0;
    if ((old | load_small(values->after, WORD)) >> MEASURED_SHIFT != 0 || values->loaded != NULL) {
        return;
    }
    const bool is_in_step = !event_is_store(event) ||
                            (uint64_t)((int64_t)leaf->offset + leaf->type->tag_offset - event->offset) < event->size;
    uint64_t length = 0;
    const bool is_length_last = leaf->type->tag_offset > 0 && (leaf->type->notation & NOTATION_GO) == 0;
    const bool knows_old = (is_in_step || is_length_last) && load_tag(leaf, event, false, &length);
    values->before = measure(values->completed[0], values->before, length, knows_old);
    const bool knows_new = (is_in_step || !is_length_last) && load_tag(leaf, event, true, &length);
    values->after = measure(values->completed[1], values->after, length, knows_new);
    values->part.type = &measured[(leaf->type->notation & NOTATION_GO) != 0];
}

/* Zeros are the empty string, unless the other value is no text. */
static bool holds_binary(const struct leaf_values *values)
{
    const struct leaf *part = &values->part;
    const bool strictly = !type_is_string(part->type);
    const uint8_t *after = values->after;
    const bool is_cleared = after[0] == 0 && memcmp(after, after + 1, part->size - 1) == 0;
    return !bytes_are_text(is_cleared && values->before != NULL && !strictly ? values->before : after, part->size,
                           strictly);
}

static void interpret(struct leaf_values *values, const struct event *event)
{
    const struct type *type = values->part.type;
    if (values->part.bit_size != 0) {
        return;
    }
    if (type->role == ROLE_END_POINTER) {
        count_from_pointers(values, event);
    } else if (type->role == ROLE_COUNTED_POINTER) {
        measure_pointer(values, event);
    } else if (type->role == ROLE_STRING_CAPACITY) {
        correct_old_capacity(values, event);
    } else if (type->kind == TYPE_ARRAY) {
        values->part.is_binary = holds_binary(values);
    }
}

static bool init_values(struct leaf_values *values, const struct leaf *leaf, const struct event *event, bool completes)
{
    const uint32_t first = MAX(leaf->offset, event->offset);
    const uint32_t end = MIN(leaf->offset + leaf->size, event->offset + event->kept);
    if (first >= end) {
        return false;
    }
    const bool whole = end - first == leaf->size;
    values->part = *leaf;
    if (whole || !completes || !complete(values, leaf, event)) {
        if ((!whole || !completes) && (leaf->type == NULL || leaf->type->kind != TYPE_ARRAY)) {
            values->part = (struct leaf){.path = leaf->path};
        }
        values->part.offset = first;
        values->part.size = end - first;
        const uint32_t start = first - event->offset;
        values->before = event->before != NULL ? event->before + start : NULL;
        values->after = event->after + start;
        values->loaded = event->loaded != NULL ? event->loaded + start : NULL;
    }
    if (leaf->is_plain && values->part.type != NULL) {
        interpret(values, event);
    }
    return true;
}

bool leaf_values_init(struct leaf_values *values, const struct leaf *leaf, const struct event *event)
{
    return init_values(values, leaf, event, true);
}

bool leaf_values_init_bytes(struct leaf_values *values, const struct leaf *leaf, const struct event *event)
{
    return init_values(values, leaf, event, false);
}

/* The bits of the leaf's byte number `index` that belong to it. */
static uint8_t mask_of(const struct leaf *leaf, uint32_t index)
{
    if (leaf->bit_size == 0) {
        return 0xff;
    }
    const unsigned __int128 bits = (((unsigned __int128)1 << leaf->bit_size) - 1) << leaf->bit_offset;
    return index < sizeof bits ? (uint8_t)(bits >> 8 * index) : 0;
}

static bool part_differs(const struct leaf *leaf, uint32_t first, uint32_t size, const uint8_t *before,
                         const uint8_t *after)
{
    if (leaf->bit_size == 0) {
        return !bytes_equal(before, after, size);
    }
    for (uint32_t i = 0; i < size; i++) {
        if (((before[i] ^ after[i]) & mask_of(leaf, first + i)) != 0) {
            return true;
        }
    }
    return false;
}

bool event_changes_leaf(const struct event *event, const struct leaf *leaf)
{
    const uint32_t first = MAX(leaf->offset, event->offset);
    const uint32_t end = MIN(leaf->offset + leaf->size, event->offset + event->size);
    if (!event_is_store(event) || first >= end) {
        return false;
    }
    const uint32_t start = first - event->offset;
    return end - event->offset > event->kept ||
           part_differs(leaf, first - leaf->offset, end - first, event->before + start, event->after + start);
}

bool leaf_differs(const struct leaf *leaf, const uint8_t *before, const uint8_t *after)
{
    return part_differs(leaf, 0, leaf->size, before, after);
}
