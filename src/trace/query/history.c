#include "trace/query/history.h"

#include "trace/sealed/block_reader.h"

#include <string.h>

#define DECODED_BLOCKS 6U
#define FILTER_BITS (1U << 16)
#define WORD 8U
#define LONGEST_FILTERED 256U

/* Which words a block's events may change, so that a search need not decode it again. */
struct block_filter {
    uint8_t words[FILTER_BITS / 8];
    uint64_t long_start; /* these two span the changes that are too long to list by word */
    uint64_t long_end;
};

struct decoded_block {
    const struct block_entry *entry; /* NULL while it is unused */
    GArray *events;
    struct arena parts;
    uint64_t last_use;
};

struct history {
    struct trace *trace;
    struct block_reader *reader;
    struct block_filter **filters;
    struct decoded_block decoded[DECODED_BLOCKS];
    struct decoded_block *current;
    uint64_t uses;
};

struct history *history_create(struct trace *trace)
{
    struct history *history = g_new0(struct history, 1);
    history->trace = trace;
    history->reader = block_reader_create(trace);
    history->filters = g_new0(struct block_filter *, trace->blocks->len + 1);
    history->current = history->decoded;
    for (unsigned i = 0; i < DECODED_BLOCKS; i++) {
        history->decoded[i].events = g_array_new(FALSE, FALSE, sizeof(struct event));
    }
    return history;
}

void history_destroy(struct history *history)
{
    for (unsigned i = 0; i < DECODED_BLOCKS; i++) {
        g_array_unref(history->decoded[i].events);
        arena_deinit(&history->decoded[i].parts);
    }
    for (guint i = 0; i < history->trace->blocks->len; i++) {
        g_free(history->filters[i]);
    }
    g_free(history->filters);
    block_reader_destroy(history->reader);
    g_free(history);
}

static const struct block_entry *entry_at(const struct history *history, guint number)
{
    return &g_array_index(history->trace->blocks, struct block_entry, number);
}

/* How many blocks start at or before the event. */
static guint blocks_until(const struct history *history, uint64_t seq)
{
    guint low = 0;
    for (guint high = history->trace->blocks->len; low < high;) {
        const guint middle = low + (high - low) / 2;
        if (entry_at(history, middle)->first_seq <= seq) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool is_change(const struct event *event)
{
    return event_is_store(event) || event->kind == EVENT_WATCH;
}

static uint32_t filter_bit(uint64_t word)
{
    return (uint32_t)(word * UINT64_C(0x9e3779b97f4a7c15) >> 40) % FILTER_BITS;
}

static void filter_add(struct block_filter *filter, uint64_t address, uint32_t size)
{
    if (size > LONGEST_FILTERED) {
        filter->long_start = filter->long_end != 0 ? MIN(filter->long_start, address) : address;
        filter->long_end = MAX(filter->long_end, address + size);
        return;
    }
    for (uint64_t word = address / WORD; word * WORD < address + size; word++) {
        filter->words[filter_bit(word) / 8] |= (uint8_t)(1U << filter_bit(word) % 8);
    }
}

static bool filter_may_have(const struct block_filter *filter, uint64_t address, uint32_t size)
{
    bool may = filter == NULL || (address < filter->long_end && filter->long_start < address + size);
    for (uint64_t word = address / WORD; !may && word * WORD < address + size; word++) {
        may = (filter->words[filter_bit(word) / 8] >> filter_bit(word) % 8 & 1) != 0;
    }
    return may;
}

static const void *copy_part(struct arena *arena, const void *part, size_t size)
{
    return part != NULL && size != 0 ? memcpy(arena_alloc(arena, size), part, size) : NULL;
}

static void decode(struct history *history, struct decoded_block *block, guint number)
{
    struct block_filter *filter = history->filters[number] == NULL ? g_new0(struct block_filter, 1) : NULL;
    history->filters[number] = filter != NULL ? filter : history->filters[number];
    block->entry = entry_at(history, number);
    g_array_set_size(block->events, 0);
    arena_deinit(&block->parts);
    block->parts = (struct arena){0};
    block_reader_load(history->reader, block->entry);
    for (const struct event *event = NULL; (event = block_reader_next(history->reader)) != NULL;) {
        if (event->kind == EVENT_CONTENTS) {
            continue;
        }
        struct event copy = *event;
        copy.before = copy_part(&block->parts, event->before, event->kept);
        copy.after = event->after == event->before ? copy.before : copy_part(&block->parts, event->after, event->kept);
        copy.loaded = copy.known = NULL;
        copy.adjacent = NULL;
        copy.locks = NULL;
        if (event->sync != NULL) {
            struct sync sync = *event->sync;
            sync.name = sync.name != NULL ? arena_string(&block->parts, sync.name) : NULL;
            copy.sync = copy_part(&block->parts, &sync, sizeof sync);
        }
        copy.detail = copy_part(&block->parts, event->detail,
                                event->kind == EVENT_PROBE
                                    ? offsetof(struct event_detail, args) + (size_t)event->detail->arg_count * WORD
                                    : sizeof *event->detail);
        g_array_append_val(block->events, copy);
        if (filter != NULL && is_change(event)) {
            filter_add(filter, event_address(event), event->size);
        }
    }
}

static struct decoded_block *load(struct history *history, guint number)
{
    struct decoded_block *block = history->decoded;
    for (unsigned i = 0; i < DECODED_BLOCKS && block->entry != entry_at(history, number); i++) {
        struct decoded_block *other = &history->decoded[i];
        block = other->entry == entry_at(history, number) || other->last_use < block->last_use ? other : block;
    }
    if (block->entry != entry_at(history, number)) {
        decode(history, block, number);
    }
    block->last_use = ++history->uses;
    history->current = block;
    return block;
}

const struct event *history_event(struct history *history, uint64_t seq)
{
    const struct decoded_block *block = history->current;
    if (block->entry == NULL || seq - block->entry->first_seq >= block->events->len) {
        const guint count = blocks_until(history, seq);
        if (count == 0) {
            return NULL;
        }
        block = load(history, count - 1);
    }
    const uint64_t position = seq - block->entry->first_seq;
    return position < block->events->len ? &g_array_index(block->events, struct event, position) : NULL;
}

static bool inherits(const struct history *history, uint32_t space, uint32_t from, uint64_t seq)
{
    while (space != from) {
        const struct forked_space *fork = id_map_get(&history->trace->forks_by_id, space);
        if (fork == NULL || seq > fork->fork_seq) {
            return false;
        }
        space = fork->parent;
    }
    return true;
}

bool history_has_object(const struct history *history, const struct object *object, struct moment moment)
{
    return object->watch_seq < moment.seq &&
           (object->shared || inherits(history, moment.space, object->space, object->watch_seq));
}

bool history_is_visible(const struct history *history, const struct event *event, struct moment moment)
{
    return (event->object != NULL && event->object->shared) ||
           inherits(history, moment.space, event->thread->space, event->seq);
}

static uint64_t overlap_of(const struct event *event, uint64_t address, uint32_t size)
{
    return MIN(address + size, event_address(event) + event->size) - MAX(address, event_address(event));
}

/* Where objects overlap, one store is an event on each. This finds the one that has most of the bytes, and a name. */
static const struct event *best_piece(const GArray *events, guint last, uint64_t address, uint32_t size)
{
    const struct event *newest = &g_array_index(events, struct event, last);
    const struct event *best = newest;
    for (const struct event *event = newest; last-- > 0 && event_is_store(newest);) {
        event--;
        if (event->kind != newest->kind || event->stack != newest->stack || event->thread != newest->thread ||
            event->object == newest->object || event->object == best->object) {
            break;
        }
        if (event_overlaps(event, address, size) &&
            2 * overlap_of(event, address, size) + (event->object->class->origin != ORIGIN_ADDRESS) >
                2 * overlap_of(best, address, size) + (best->object->class->origin != ORIGIN_ADDRESS)) {
            best = event;
        }
    }
    return best;
}

uint64_t history_last_change(struct history *history, struct moment moment, uint64_t address, uint32_t size)
{
    for (guint number = blocks_until(history, moment.seq); number-- > 0;) {
        if (!filter_may_have(history->filters[number], address, size)) {
            continue;
        }
        const GArray *events = load(history, number)->events;
        for (guint i = events->len; i-- > 0;) {
            const struct event *event = &g_array_index(events, struct event, i);
            if (event->seq < moment.seq && is_change(event) && event_overlaps(event, address, size) &&
                history_is_visible(history, event, moment)) {
                return best_piece(events, i, address, size)->seq;
            }
        }
    }
    return 0;
}

const struct object *history_object_at(const struct history *history, struct moment moment, uint64_t address)
{
    const GPtrArray *objects = history->trace->objects;
    const struct object *best = NULL;
    for (guint i = 0; i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        if (address - object->address >= object->size || !history_has_object(history, object, moment)) {
            continue;
        }
        const bool is_plain = object->class->origin == ORIGIN_ADDRESS;
        const bool is_best_plain = best != NULL && best->class->origin == ORIGIN_ADDRESS;
        if (best == NULL || (is_plain == is_best_plain ? object->watch_seq > best->watch_seq : is_best_plain)) {
            best = object;
        }
    }
    return best;
}

bool event_read_number(const struct event *event, uint64_t address, uint32_t size, bool after, uint64_t *number)
{
    const uint8_t *bytes = after ? event->after : event->before;
    const uint64_t offset = address - event_address(event);
    *number = 0;
    if (bytes == NULL || size > WORD || offset > event->kept || size > event->kept - offset) {
        return false;
    }
    memcpy(number, bytes + offset, size);
    return true;
}
