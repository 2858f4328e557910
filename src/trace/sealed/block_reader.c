#include "trace/sealed/block_reader.h"

#include "base/cursor.h"
#include "trace/sealed/checksum.h"
#include "trace/sealed/compression.h"
#include "trace/sealed/layout.h"
#include "trace/sealed/sync_coding.h"

struct block_reader {
    struct trace *trace;
    ZSTD_DCtx *decompressor;
    GString *plain;
    struct cursor streams[STREAM_COUNT];
    struct cursor far_bytes;
    uint64_t last_seq;
    uint32_t items;

    struct event event;
    uint64_t small_values[3];
    struct adjacent_bytes adjacent;
    struct event_detail detail;
    GArray *fields;
    struct block_history history;
    struct sync_reader syncs;
};

struct block_reader *block_reader_create(struct trace *trace)
{
    struct block_reader *reader = g_new0(struct block_reader, 1);
    reader->trace = trace;
    reader->decompressor = ZSTD_createDCtx();
    reader->plain = g_string_new(NULL);
    reader->fields = g_array_new(FALSE, FALSE, sizeof(struct kernel_field));
    return reader;
}

void block_reader_destroy(struct block_reader *reader)
{
    ZSTD_freeDCtx(reader->decompressor);
    g_string_free(reader->plain, TRUE);
    g_array_unref(reader->fields);
    sync_reader_deinit(&reader->syncs);
    g_free(reader);
}

static const struct event *give_up(struct block_reader *reader)
{
    reader->streams[STREAM_CODES] = cursor_over(NULL, 0);
    trace_note_damage(reader->trace, DAMAGE_SENTENCE);
    return NULL;
}

static void compare_checksum(struct trace *trace, const struct block_entry *entry)
{
    if (trace->has_checksums &&
        checksum_add_range(0, &trace->file, entry->offset, entry->offset + entry->size) != entry->crc) {
        trace_note_damage(trace, CHECKSUM_SENTENCE);
    }
}

void block_reader_load(struct block_reader *reader, const struct block_entry *entry)
{
    compare_checksum(reader->trace, entry);
    if (!decompress_at(reader->decompressor, &reader->trace->file, entry->offset, entry->size, BLOCK_MAX_SIZE,
                       reader->plain)) {
        give_up(reader);
        return;
    }
    struct cursor block = cursor_over(reader->plain->str, reader->plain->len);
    size_t sizes[STREAM_COUNT];
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        sizes[i] = cursor_count(&block);
    }
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        const uint8_t *bytes = cursor_bytes(&block, sizes[i]);
        reader->streams[i] = cursor_over(bytes, bytes != NULL ? sizes[i] : 0);
    }
    reader->far_bytes = block;
    memset(&reader->history, 0, sizeof reader->history);
    reader->syncs.count = 0;
    reader->event.seq = entry->first_seq - 1;
    reader->last_seq = reader->event.seq + entry->events;
    reader->items = 0;
    if (block.failed) {
        give_up(reader);
    }
}

static bool is_json_integer(const char *text)
{
    const char *digits = text + (text[0] == '-');
    const size_t length = strspn(digits, "0123456789");
    return length != 0 && digits[length] == '\0' && (digits[0] != '0' || length == 1);
}

static void read_detail(struct block_reader *reader, struct cursor part)
{
    enum { MOST_FIELDS = 256 };
    struct event_detail *detail = &reader->detail;
    const GPtrArray *points = reader->trace->points;
    const uint64_t point = cursor_number(&part) - 1;
    detail->point = point < points->len ? points->pdata[point] : NULL;
    detail->name = cursor_string(&part);
    if (detail->point != NULL) {
        detail->name = detail->point->name;
    }
    const size_t arg_count = cursor_count(&part);
    detail->arg_count = (uint32_t)MIN(arg_count, EVENT_MAX_ARGS);
    for (size_t i = 0; i < arg_count; i++) {
        const uint64_t value = cursor_delta(&part);
        if (i < EVENT_MAX_ARGS) {
            detail->args[i] = value;
        }
    }
    detail->unreadable_args = (uint32_t)cursor_number(&part);
    detail->result = (int64_t)cursor_delta(&part);
    detail->duration_ns = cursor_number(&part);
    detail->path = cursor_optional_string(&part);
    detail->new_path = cursor_optional_string(&part);
    detail->file_offset = cursor_number(&part) - 1;
    detail->length = cursor_number(&part) - 1;
    detail->address = cursor_number(&part);

    const size_t field_count = cursor_count(&part);
    detail->field_count = (uint32_t)MIN(field_count, MOST_FIELDS);
    if (detail->field_count > reader->fields->len) {
        g_array_set_size(reader->fields, detail->field_count);
    }
    for (uint32_t i = 0; i < detail->field_count; i++) {
        struct kernel_field *field = &g_array_index(reader->fields, struct kernel_field, i);
        field->name = cursor_string(&part);
        field->is_number = cursor_number(&part) != 0;
        field->value = cursor_string(&part);
        field->is_number = field->is_number && is_json_integer(field->value);
    }
    detail->fields = (const struct kernel_field *)(void *)reader->fields->data;
}

static const struct stack_history *read_differences(struct block_history *history, struct cursor *codes, unsigned code)
{
    struct stack_history *slot = history_of_stack(history, history->last.stack);
    if (code & CODE_STACK) {
        slot->next_stack = (uint32_t)cursor_number(codes);
    }
    history->last.stack = slot->next_stack;
    slot = history_of_stack(history, history->last.stack);
    if (code & CODE_THREAD) {
        history->last.thread = (uint32_t)cursor_number(codes);
    }
    if (code & CODE_FORM) {
        slot->form = cursor_number(codes);
        slot->size = (uint32_t)cursor_number(codes);
        slot->kept = (uint32_t)cursor_number(codes);
    }
    if (code & CODE_OBJECT) {
        slot->object += (uint32_t)cursor_delta(codes);
    }
    if (code & CODE_OFFSET) {
        slot->offset += (uint32_t)cursor_delta(codes);
    }
    return slot;
}

static void read_values(struct block_reader *reader, const struct stack_history *slot, unsigned code, unsigned parts)
{
    struct cursor *values = &reader->streams[STREAM_VALUES];
    struct event *event = &reader->event;
    if (slot->kept == 0) {
        event->before = event->after = event->loaded = NULL;
    } else if (slot->kept > sizeof(uint64_t)) {
        event->before = parts & FORM_BEFORE ? cursor_bytes(values, slot->kept) : NULL;
        event->after = parts & FORM_AFTER ? cursor_bytes(values, slot->kept) : NULL;
        event->loaded = parts & FORM_LOADED ? cursor_bytes(values, slot->kept) : NULL;
    } else {
        uint64_t *known = history_of_value(&reader->history, slot->object, slot->offset);
        uint64_t *small = reader->small_values;
        small[0] = *known + (code & CODE_VALUE ? cursor_delta(values) : 0);
        small[1] = *known = small[0] + (parts & FORM_AFTER ? cursor_delta(values) : 0);
        small[2] = small[0] + (parts & FORM_LOADED ? cursor_delta(values) : 0);
        event->before = parts & FORM_BEFORE ? (const uint8_t *)&small[0] : NULL;
        event->after = parts & FORM_AFTER ? (const uint8_t *)&small[1] : NULL;
        event->loaded = parts & FORM_LOADED ? (const uint8_t *)&small[2] : NULL;
    }
    if (event->kind == EVENT_READ) {
        event->after = event->before;
    }
}

static void read_bytes(struct cursor *from, uint8_t *to, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        to[i] = cursor_byte(from);
    }
}

static const struct adjacent_bytes *read_adjacent_bytes(struct block_reader *reader)
{
    struct adjacent_bytes *adjacent = &reader->adjacent;
    struct cursor *values = &reader->streams[STREAM_VALUES];
    const uint64_t sizes = cursor_number(values);
    const unsigned lead = sizes & NEAR_ADJACENT_BYTES;
    const unsigned trail = sizes >> 4 & NEAR_ADJACENT_BYTES;
    const unsigned far_lead = (uint8_t)(sizes >> 8);
    const unsigned far_trail = (uint8_t)(sizes >> 16);
    if (lead + far_lead > ADJACENT_MAX_BYTES || trail + far_trail > ADJACENT_MAX_BYTES) {
        cursor_fail(values);
        return NULL;
    }
    adjacent->lead_size = (uint8_t)(lead + far_lead);
    adjacent->trail_size = (uint8_t)(trail + far_trail);
    read_bytes(values, adjacent->lead + far_lead, lead);
    read_bytes(values, adjacent->trail, trail);
    read_bytes(&reader->far_bytes, adjacent->lead, far_lead);
    read_bytes(&reader->far_bytes, adjacent->trail + trail, far_trail);
    return adjacent;
}

static bool lies_where_it_says(const struct event *event)
{
    const uint64_t end = (uint64_t)event->offset + event->size;
    if (event->flags & EVENT_OUTSIDE) {
        return (event->kind == EVENT_WRITE || event->kind == EVENT_UPDATE) && event->offset >= event->object->size &&
               end <= OBJECT_MAX_SIZE;
    }
    return !(event->flags & EVENT_UNDERRUN) && end <= event->object->size;
}

/* Whether the event meets the invariants that model/event.h states. */
static bool is_valid_event(const struct event *event)
{
    if (event->kind > EVENT_UNWATCH && event->kind != EVENT_CONTENTS) {
        return event->kept == 0 && (event->detail != NULL || event->kind >= EVENT_KIND_COUNT);
    }
    const bool has_its_values = event->after != NULL && (event->before != NULL || !event_is_access(event));
    return event->object != NULL && lies_where_it_says(event) && event->kept <= event->size &&
           (event->kept == 0 || has_its_values) && event->detail == NULL;
}

static bool read_item(struct block_reader *reader)
{
    const struct trace *trace = reader->trace;
    struct block_history *history = &reader->history;
    struct cursor *streams = reader->streams;
    struct event *event = &reader->event;

    const unsigned code = cursor_byte(&streams[STREAM_CODES]);
    const struct stack_history *slot = read_differences(history, &streams[STREAM_CODES], code);
    if (history->last.stack >= trace->stacks->len || history->last.thread >= trace->threads->len ||
        slot->object > trace->objects->len) {
        return false;
    }
    const unsigned parts = (uint8_t)(slot->form >> 8);
    event->kind = (uint8_t)slot->form;
    event->flags = (uint16_t)(slot->form >> 16);
    event->via = (uint16_t)((slot->form >> 32) - 1);
    event->seq += event->kind != EVENT_CONTENTS;
    history->last.time_ns += cursor_number(&streams[STREAM_TIMES]);
    event->time_ns = MIN(history->last.time_ns, trace->summary.duration_ns);
    event->thread = trace->threads->pdata[history->last.thread];
    history->goroutine += code & CODE_GOROUTINE ? cursor_delta(&reader->far_bytes) : 0;
    event->goroutine = history->goroutine;
    event->stack = trace->stacks->pdata[history->last.stack];
    event->object = slot->object != 0 ? trace->objects->pdata[slot->object - 1] : NULL;
    event->offset = slot->offset;
    event->size = slot->size;
    event->kept = slot->kept;
    read_values(reader, slot, code, parts);
    event->adjacent = parts & FORM_ADJACENT ? read_adjacent_bytes(reader) : NULL;
    event->detail = NULL;
    if (parts & FORM_DETAIL) {
        read_detail(reader, cursor_part(&streams[STREAM_VALUES]));
        event->detail = &reader->detail;
    }
    event->sync = NULL;
    event->locks = NULL;
    if ((event->kind == EVENT_SYNC || parts & FORM_LOCKS) && !sync_read(&reader->syncs, &reader->far_bytes, event)) {
        return false;
    }
    return !streams[STREAM_CODES].failed && !streams[STREAM_TIMES].failed && !streams[STREAM_VALUES].failed &&
           !reader->far_bytes.failed && event->seq <= reader->last_seq && ++reader->items <= BLOCK_MAX_EVENTS &&
           is_valid_event(event);
}

const struct event *block_reader_next(struct block_reader *reader)
{
    while (cursor_left(&reader->streams[STREAM_CODES]) != 0) {
        if (!read_item(reader)) {
            return give_up(reader);
        }
        /* A later release may add kinds. */
        if (reader->event.kind < EVENT_KIND_COUNT || reader->event.kind == EVENT_CONTENTS) {
            return &reader->event;
        }
    }
    return NULL;
}

void block_reader_verify(struct block_reader *reader, const struct block_entry *entry)
{
    if (reader->trace->has_checksums) {
        compare_checksum(reader->trace, entry);
        return;
    }
    /* Without checksums, only decoding the block shows damage to it, or to a table that its events refer to. */
    block_reader_load(reader, entry);
    while (block_reader_next(reader) != NULL) {
    }
}
