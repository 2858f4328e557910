#include "trace/sealed/block_writer.h"

#include "base/packing.h"
#include "trace/sealed/checksum.h"
#include "trace/sealed/compression.h"
#include "trace/sealed/layout.h"
#include "trace/sealed/sync_coding.h"

#include <errno.h>

enum { FIRST_BLOCK_EVENTS = 32, THREADED_FROM_EVENTS = 4096, SPARE_BLOCKS = 3, LONGEST_CODE = 8 * PACKED_NUMBER_MAX };

struct block {
    GString *lengths;
    GString *streams[STREAM_COUNT];
    GString *far_bytes;
    uint32_t items;
    uint32_t events;
};

struct block_writer {
    struct block *block;
    uint32_t item_limit;
    uint64_t items;
    GString *detail;
    struct block_history history;
    struct sync_writer syncs;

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
    block->far_bytes = g_string_new(NULL);
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        block->streams[i] = g_string_new(NULL);
    }
    return block;
}

static void destroy_block(void *pointer)
{
    struct block *block = pointer;
    g_string_free(block->lengths, TRUE);
    g_string_free(block->far_bytes, TRUE);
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
    GString *parts[2 + STREAM_COUNT] = {block->lengths, [1 + STREAM_COUNT] = block->far_bytes};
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
    sync_writer_reset(&writer->syncs);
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
           (event->loaded != NULL ? FORM_LOADED : 0) |
           (event->detail != NULL && event->kind != EVENT_SYNC ? FORM_DETAIL : 0) |
           (event->locks != NULL ? FORM_LOCKS : 0) | (event->adjacent != NULL ? FORM_ADJACENT : 0);
}

/* Returns CODE_VALUE if `before` is not what the place last held. */
static inline unsigned pack_small_values(uint8_t **at, uint64_t *known, uint64_t before, uint64_t after, unsigned parts)
{
    const uint64_t difference = before - *known;
    *known = after;
    if (difference != 0) {
        *at = pack_delta(*at, difference);
    }
    if (parts & FORM_AFTER) {
        *at = pack_delta(*at, after - before);
    }
    return difference != 0 ? CODE_VALUE : 0;
}

static unsigned put_small_values(GString *out, const struct event *event, unsigned parts, uint64_t *known)
{
    uint8_t *at = packing_room(out, (size_t)3 * PACKED_NUMBER_MAX);
    const uint64_t before = parts & FORM_BEFORE ? load_small(event->before, event->kept) : *known;
    const uint64_t after = parts & FORM_AFTER ? load_small(event->after, event->kept) : before;
    const unsigned code = pack_small_values(&at, known, before, after, parts);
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

static void put_adjacent_bytes(struct block *block, const struct adjacent_bytes *adjacent)
{
    GString *out = block->streams[STREAM_VALUES];
    const unsigned lead = MIN(adjacent->lead_size, NEAR_ADJACENT_BYTES);
    const unsigned trail = MIN(adjacent->trail_size, NEAR_ADJACENT_BYTES);
    const unsigned far_lead = adjacent->lead_size - lead;
    const unsigned far_trail = adjacent->trail_size - trail;
    put_number(out, lead | trail << 4 | far_lead << 8 | far_trail << 16);
    text_bytes(out, adjacent->lead + far_lead, lead);
    text_bytes(out, adjacent->trail, trail);
    text_bytes(block->far_bytes, adjacent->lead, far_lead);
    text_bytes(block->far_bytes, adjacent->trail + trail, far_trail);
}

/* Returns the event's enum event_code bits, and writes at *at the numbers that those bits announce. `shape` is what the
 * stack's slot is to hold, but for its next stack. */
static inline __attribute__((always_inline)) unsigned pack_differences(struct block_history *history,
                                                                       struct last_event *last,
                                                                       const struct last_event *event,
                                                                       const struct stack_history *shape, uint8_t **at)
{
    unsigned code = 0;
    struct stack_history *slot = history_of_stack(history, last->stack);
    if (event->stack != slot->next_stack) {
        code |= CODE_STACK;
        *at = pack_short_number(*at, slot->next_stack = event->stack);
    }
    slot = history_of_stack(history, last->stack = event->stack);
    if (event->thread != last->thread) {
        code |= CODE_THREAD;
        *at = pack_number(*at, last->thread = event->thread);
    }
    if (shape->form != slot->form || shape->size != slot->size || shape->kept != slot->kept) {
        code |= CODE_FORM;
        *at = pack_number(*at, slot->form = shape->form);
        *at = pack_number(*at, slot->size = shape->size);
        *at = pack_number(*at, slot->kept = shape->kept);
    }
    if (shape->object != slot->object) {
        code |= CODE_OBJECT;
        *at = pack_delta(*at, (uint64_t)shape->object - slot->object);
        slot->object = shape->object;
    }
    if (shape->offset != slot->offset) {
        code |= CODE_OFFSET;
        *at = pack_delta(*at, (uint64_t)shape->offset - slot->offset);
        slot->offset = shape->offset;
    }
    return code;
}

/* Returns CODE_GOROUTINE if it has changed. */
static inline unsigned put_goroutine(struct block_writer *writer, uint64_t goroutine)
{
    if (G_LIKELY(goroutine == writer->history.goroutine)) {
        return 0;
    }
    put_delta(writer->block->far_bytes, goroutine - writer->history.goroutine);
    writer->history.goroutine = goroutine;
    return CODE_GOROUTINE;
}

static void end_block_if_full(struct block_writer *writer)
{
    if (writer->block->items == writer->item_limit ||
        writer->block->streams[STREAM_VALUES]->len + writer->block->far_bytes->len >= BLOCK_FULL_SIZE) {
        end_block(writer);
    }
}

/* They must fit in the block. */
static void add_plain_accesses(struct block_writer *writer, const struct plain_access *access, size_t count)
{
    GString *const *streams = writer->block->streams;
    struct block_history *history = &writer->history;
    struct last_event last = history->last;
    uint8_t *codes = packing_room(streams[STREAM_CODES], count * LONGEST_CODE);
    uint8_t *times = packing_room(streams[STREAM_TIMES], count * PACKED_NUMBER_MAX);
    uint8_t *values = packing_room(streams[STREAM_VALUES], count * 2 * PACKED_NUMBER_MAX);
    for (const struct plain_access *end = access + count; access < end; access++) {
        const struct plain_site site = access->site;
        const unsigned parts = site.kind == EVENT_READ ? FORM_BEFORE : FORM_BEFORE | FORM_AFTER;
        const struct stack_history shape = {.form = form_make(site.kind, parts, site.flags, ACCESS_VIA_CPU),
                                            .size = site.size,
                                            .kept = site.size,
                                            .object = access->object + 1,
                                            .offset = access->offset};
        uint8_t *first = codes++;
        const unsigned code = pack_differences(
            history, &last, &(struct last_event){.thread = access->thread, .stack = site.stack}, &shape, &codes);
        *first = (uint8_t)(code | put_goroutine(writer, access->goroutine) |
                           pack_small_values(&values, history_of_value(history, shape.object, shape.offset),
                                             access->before, access->after, parts));
        times = pack_short_number(times, access->time_ns - last.time_ns);
        last.time_ns = access->time_ns;
    }
    history->last = last;
    packing_commit(streams[STREAM_CODES], codes);
    packing_commit(streams[STREAM_TIMES], times);
    packing_commit(streams[STREAM_VALUES], values);
}

void block_writer_add_plain(void *context, const struct plain_access *accesses, size_t count)
{
    struct block_writer *writer = context;
    for (size_t done = 0; done < count;) {
        const uint32_t part = (uint32_t)MIN(count - done, writer->item_limit - writer->block->items);
        add_plain_accesses(writer, accesses + done, part);
        done += part;
        writer->block->events += part;
        writer->block->items += part;
        end_block_if_full(writer);
    }
}

void block_writer_add(void *context, const struct event *event)
{
    struct block_writer *writer = context;
    struct block *block = writer->block;
    struct block_history *history = &writer->history;
    GString *values = block->streams[STREAM_VALUES];
    const unsigned parts = parts_of(event);
    const struct stack_history shape = {.form = form_make(event->kind, parts, event->flags, event->via),
                                        .size = event->size,
                                        .kept = event->kept,
                                        .object = event->object != NULL ? event->object->index + 1 : 0,
                                        .offset = event->offset};

    uint8_t *first = packing_room(block->streams[STREAM_CODES], LONGEST_CODE);
    uint8_t *at = first + 1;
    unsigned code = pack_differences(history, &history->last,
                                     &(struct last_event){.thread = event->thread->index, .stack = event->stack->index},
                                     &shape, &at);
    if (event->kept > sizeof(uint64_t)) {
        put_large_values(values, event, parts);
    } else if (event->kept != 0) {
        code |= put_small_values(values, event, parts, history_of_value(history, shape.object, shape.offset));
    }
    *first = (uint8_t)(code | put_goroutine(writer, event->goroutine));
    packing_commit(block->streams[STREAM_CODES], at);

    put_number(block->streams[STREAM_TIMES], event->time_ns - history->last.time_ns);
    history->last.time_ns = event->time_ns;
    if (parts & FORM_ADJACENT) {
        put_adjacent_bytes(block, event->adjacent);
    }
    if (parts & FORM_DETAIL) {
        put_detail(writer->detail, event->detail);
        put_part(values, writer->detail);
    }
    if (event->kind == EVENT_SYNC) {
        sync_put(&writer->syncs, block->far_bytes, event->sync);
    } else if (parts & FORM_LOCKS) {
        sync_put_held(&writer->syncs, block->far_bytes, event->locks);
    }
    block->events += event->kind != EVENT_CONTENTS;
    block->items++;
    end_block_if_full(writer);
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
