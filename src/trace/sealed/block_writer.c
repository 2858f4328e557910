#include "trace/sealed/block_writer.h"

#include "base/packing.h"
#include "trace/sealed/checksum.h"
#include "trace/sealed/compression.h"
#include "trace/sealed/layout.h"

#include <errno.h>

enum { FIRST_BLOCK_EVENTS = 32, THREADED_FROM_EVENTS = 4096, SPARE_BLOCKS = 3 };

struct block {
    GString *lengths;
    GString *streams[STREAM_COUNT];
    uint32_t items;
    uint32_t events;
};

struct block_writer {
    struct block *block;
    uint32_t item_limit;
    uint64_t items;
    GString *detail;
    struct block_history history;

    GThread *thread;
    GAsyncQueue *full;
    GAsyncQueue *empty;

    /* These belong to the thread while there is one. */
    ZSTD_CCtx *compressor;
    GString *packed;
    GArray *index;
    int descriptor;
    int failure;
};

static struct block *create_block(void)
{
    struct block *block = g_new0(struct block, 1);
    block->lengths = g_string_new(NULL);
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        block->streams[i] = g_string_new(NULL);
    }
    return block;
}

static void destroy_block(void *pointer)
{
    struct block *block = pointer;
    g_string_free(block->lengths, TRUE);
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        g_string_free(block->streams[i], TRUE);
    }
    g_free(block);
}

struct block_writer *block_writer_create(int descriptor, GArray *index)
{
    struct block_writer *writer = g_new0(struct block_writer, 1);
    writer->block = create_block();
    writer->item_limit = FIRST_BLOCK_EVENTS;
    writer->detail = g_string_new(NULL);
    writer->full = g_async_queue_new();
    writer->empty = g_async_queue_new_full(destroy_block);
    writer->compressor = compressor_create();
    writer->packed = g_string_new(NULL);
    writer->index = index;
    writer->descriptor = descriptor;
    return writer;
}

static void write_block(struct block_writer *writer, struct block *block)
{
    GString *parts[1 + STREAM_COUNT] = {block->lengths};
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        put_number(block->lengths, block->streams[i]->len);
        parts[1 + i] = block->streams[i];
    }
    writer->packed->len = 0;
    compress_parts(writer->compressor, parts, G_N_ELEMENTS(parts), writer->packed);
    if (writer->failure == 0 && !write_fully(writer->descriptor, writer->packed->str, writer->packed->len)) {
        writer->failure = errno;
    }
    const struct block_entry entry = {.size = writer->packed->len,
                                      .events = block->events,
                                      .crc = checksum_add(0, writer->packed->str, writer->packed->len)};
    g_array_append_val(writer->index, entry);

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        parts[i]->len = 0;
    }
    block->items = block->events = 0;
}

/* The compressing thread. It ends when it is sent an empty block. */
static void *write_blocks(void *context)
{
    struct block_writer *writer = context;
    for (struct block *block; (block = g_async_queue_pop(writer->full))->items != 0;) {
        write_block(writer, block);
        g_async_queue_push(writer->empty, block);
    }
    return NULL;
}

static void end_block(struct block_writer *writer)
{
    writer->items += writer->block->items;
    if (writer->thread == NULL && writer->item_limit >= THREADED_FROM_EVENTS) {
        writer->thread = g_thread_try_new("compress", write_blocks, writer, NULL);
        for (int i = 0; writer->thread != NULL && i < SPARE_BLOCKS; i++) {
            g_async_queue_push(writer->empty, create_block());
        }
    }
    if (writer->thread != NULL) {
        g_async_queue_push(writer->full, writer->block);
        writer->block = g_async_queue_pop(writer->empty);
    } else {
        write_block(writer, writer->block);
    }
    /* Blocks start small, so that a file which is cut short loses few of the events before the cut. */
    writer->item_limit = (uint32_t)CLAMP(writer->items / 4, FIRST_BLOCK_EVENTS, BLOCK_MAX_EVENTS);
    memset(&writer->history, 0, sizeof writer->history);
}

static void put_detail(GString *out, const struct event_detail *detail)
{
    put_number(out, detail->point != NULL ? detail->point->index + 1 : 0);
    put_string(out, detail->point != NULL ? NULL : detail->name);
    put_number(out, detail->arg_count);
    for (uint32_t i = 0; i < detail->arg_count; i++) {
        put_delta(out, detail->args[i]);
    }
    put_number(out, detail->unreadable_args);
    put_delta(out, (uint64_t)detail->result);
    put_number(out, detail->duration_ns);
    put_string(out, detail->path);
    put_string(out, detail->new_path);
    put_number(out, detail->file_offset + 1);
    put_number(out, detail->length + 1);
    put_number(out, detail->address);
    put_number(out, detail->field_count);
    for (uint32_t i = 0; i < detail->field_count; i++) {
        put_string(out, detail->fields[i].name);
        put_number(out, detail->fields[i].is_number);
        put_string(out, detail->fields[i].value);
    }
}

static unsigned parts_of(const struct event *event)
{
    return (event->before != NULL ? FORM_BEFORE : 0) |
           (event->after != NULL && event->kind != EVENT_READ ? FORM_AFTER : 0) |
           (event->loaded != NULL ? FORM_LOADED : 0) | (event->detail != NULL ? FORM_DETAIL : 0) |
           (event->adjacent != NULL ? FORM_ADJACENT : 0);
}

/* Returns CODE_VALUE if `before` is not what the place last held. */
static unsigned put_small_values(GString *out, const struct event *event, unsigned parts, uint64_t *known)
{
    uint8_t *at = packing_room(out, (size_t)3 * PACKED_NUMBER_MAX);
    const uint64_t before = parts & FORM_BEFORE ? load_small(event->before, event->kept) : *known;
    const unsigned code = before != *known ? CODE_VALUE : 0;
    if (code != 0) {
        at = pack_delta(at, before - *known);
    }
    *known = before;
    if (parts & FORM_AFTER) {
        *known = load_small(event->after, event->kept);
        at = pack_delta(at, *known - before);
    }
    if (parts & FORM_LOADED) {
        at = pack_delta(at, load_small(event->loaded, event->kept) - before);
    }
    packing_commit(out, at);
    return code;
}

static void put_large_values(GString *out, const struct event *event, unsigned parts)
{
    const uint8_t *const values[] = {event->before, event->after, event->loaded};
    for (unsigned i = 0; i < G_N_ELEMENTS(values); i++) {
        if (parts >> i & 1) {
            text_bytes(out, values[i], event->kept);
        }
    }
}

static void put_adjacent_bytes(GString *out, const struct adjacent_bytes *adjacent)
{
    put_number(out, adjacent->lead_size + LARGEST_SCALAR * adjacent->trail_size);
    text_bytes(out, adjacent->lead, adjacent->lead_size);
    text_bytes(out, adjacent->trail, adjacent->trail_size);
}

/* Returns the event's enum event_code bits, and writes at *at the numbers that those bits announce. */
static unsigned pack_differences(struct block_history *history, const struct event *event, unsigned parts, uint8_t **at)
{
    unsigned code = 0;
    const uint32_t stack = event->stack->index;
    struct stack_history *slot = history_of_stack(history, history->stack);
    if (stack != slot->next_stack) {
        code |= CODE_STACK;
        *at = pack_number(*at, slot->next_stack = stack);
    }
    slot = history_of_stack(history, history->stack = stack);
    if (event->thread->index != history->thread) {
        code |= CODE_THREAD;
        *at = pack_number(*at, history->thread = event->thread->index);
    }
    const uint64_t form = form_make(event->kind, parts, event->flags, event->via);
    if (form != slot->form || event->size != slot->size || event->kept != slot->kept) {
        code |= CODE_FORM;
        *at = pack_number(*at, slot->form = form);
        *at = pack_number(*at, slot->size = event->size);
        *at = pack_number(*at, slot->kept = event->kept);
    }
    const uint32_t object = event->object != NULL ? event->object->index + 1 : 0;
    if (object != slot->object) {
        code |= CODE_OBJECT;
        *at = pack_delta(*at, (uint64_t)object - slot->object);
        slot->object = object;
    }
    if (event->offset != slot->offset) {
        code |= CODE_OFFSET;
        *at = pack_delta(*at, (uint64_t)event->offset - slot->offset);
        slot->offset = event->offset;
    }
    return code;
}

void block_writer_add(void *context, const struct event *event)
{
    struct block_writer *writer = context;
    struct block *block = writer->block;
    struct block_history *history = &writer->history;
    GString *values = block->streams[STREAM_VALUES];
    const unsigned parts = parts_of(event);

    uint8_t *first = packing_room(block->streams[STREAM_CODES], (size_t)8 * PACKED_NUMBER_MAX);
    uint8_t *at = first + 1;
    unsigned code = pack_differences(history, event, parts, &at);
    if (event->kept > sizeof(uint64_t)) {
        put_large_values(values, event, parts);
    } else if (event->kept != 0) {
        code |=
            put_small_values(values, event, parts, history_of_value(history, event->object->index + 1, event->offset));
    }
    *first = (uint8_t)code;
    packing_commit(block->streams[STREAM_CODES], at);

    put_number(block->streams[STREAM_TIMES], event->time_ns - history->time_ns);
    history->time_ns = event->time_ns;
    if (parts & FORM_ADJACENT) {
        put_adjacent_bytes(values, event->adjacent);
    }
    if (parts & FORM_DETAIL) {
        put_detail(writer->detail, event->detail);
        put_part(values, writer->detail);
    }
    block->events += event->kind != EVENT_CONTENTS;
    if (++block->items == writer->item_limit || values->len >= BLOCK_FULL_SIZE) {
        end_block(writer);
    }
}

int block_writer_flush(struct block_writer *writer)
{
    if (writer->block->items != 0) {
        end_block(writer);
    }
    struct block *spare[SPARE_BLOCKS];
    for (int i = 0; writer->thread != NULL && i < SPARE_BLOCKS; i++) {
        spare[i] = g_async_queue_pop(writer->empty);
    }
    for (int i = 0; writer->thread != NULL && i < SPARE_BLOCKS; i++) {
        g_async_queue_push(writer->empty, spare[i]);
    }
    return writer->failure;
}

int block_writer_finish(struct block_writer *writer)
{
    const int failure = block_writer_flush(writer);
    if (writer->thread != NULL) {
        g_async_queue_push(writer->full, writer->block);
        g_thread_join(writer->thread);
    }
    destroy_block(writer->block);
    g_async_queue_unref(writer->full);
    g_async_queue_unref(writer->empty);
    g_string_free(writer->detail, TRUE);
    g_string_free(writer->packed, TRUE);
    ZSTD_freeCCtx(writer->compressor);
    g_free(writer);
    return failure;
}
