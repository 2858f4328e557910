#include "export/html/states.h"

#include "analysis/field_map.h"
#include "analysis/hashing.h"
#include "base/json.h"
#include "print/access_text.h"
#include "print/value.h"
#include "trace/query/contents.h"
#include "trace/query/reader.h"

/* The page lists an object's first fields and those that its events touch, within these bounds. */
enum {
    FIRST_FIELDS = 48,
    TOUCHED_FIELDS = 8,
    FIELDS_PER_OBJECT = 256,
    FIELDS_FOR_CONTEXT = 50000,
    FIELD_BYTES = 128,
    WORD = 8,
};

/* A forked copy has no watch event, so its first contents need a replay of their own. This bounds the events that all
 * such replays read. */
#define SEEDING_BUDGET UINT64_C(20000000)

struct tracked_field {
    struct leaf leaf;
    uint8_t bytes[FIELD_BYTES];
    uint8_t known[FIELD_BYTES];
    uint64_t writer_seq; /* 0 for none */
    const struct stack *writer_stack;
    bool dirty;
    GString *states;
};

struct tracked_object {
    uint64_t copy;
    unsigned number;
    const struct object *object;
    uint32_t pid;
    bool is_forked; /* it is a child's copy, which has the same name as the parent's */
    bool started;
    bool partial;
    GPtrArray *fields;
};

struct states {
    struct trace *trace;
    struct numbering *stacks;
    GPtrArray *objects;
    GHashTable *by_copy;
    GArray *seqs;
    unsigned fields;
    uint64_t replayed;
};

struct tracking {
    struct states *states;
    struct tracked_object *object;
    unsigned left;
    uint32_t offset; /* the range that is wanted */
    uint32_t size;
};

static void field_destroy(void *data)
{
    struct tracked_field *field = data;
    g_free((char *)field->leaf.path);
    g_string_free(field->states, TRUE);
    g_free(field);
}

static void object_destroy(void *data)
{
    g_ptr_array_unref(((struct tracked_object *)data)->fields);
    g_free(data);
}

struct states *states_create(struct trace *trace, struct numbering *stacks)
{
    struct states *states = g_new(struct states, 1);
    *states = (struct states){.trace = trace,
                              .stacks = stacks,
                              .objects = g_ptr_array_new_with_free_func(object_destroy),
                              .by_copy = g_hash_table_new(g_int64_hash, g_int64_equal),
                              .seqs = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    return states;
}

void states_destroy(struct states *states)
{
    g_hash_table_unref(states->by_copy);
    g_ptr_array_unref(states->objects);
    g_array_unref(states->seqs);
    g_free(states);
}

static bool track_leaf(const struct leaf *leaf, void *context)
{
    struct tracking *tracking = context;
    GPtrArray *fields = tracking->object->fields;
    if (tracking->left == 0 || fields->len == FIELDS_PER_OBJECT) {
        return false;
    }
    tracking->left--;
    for (unsigned i = 0; i < fields->len; i++) {
        const struct leaf *other = &((const struct tracked_field *)fields->pdata[i])->leaf;
        if (other->offset == leaf->offset && strcmp(other->path, leaf->path) == 0) {
            return true;
        }
    }
    struct tracked_field *field = g_new(struct tracked_field, 1);
    *field = (struct tracked_field){.leaf = *leaf, .dirty = true, .states = g_string_new(NULL)};
    field->leaf.path = g_strdup(leaf->path);
    field->leaf.size = MIN(leaf->size, FIELD_BYTES);
    g_ptr_array_add(fields, field);
    tracking->states->fields++;
    return true;
}

/* A long array of bytes is listed in rows of as many as one value shows. */
static bool track_rows(const struct leaf *leaf, void *context)
{
    const struct tracking *tracking = context;
    if (leaf->type == NULL || !type_is_byte_array(leaf->type) || leaf->size <= LONGEST_HEX) {
        return track_leaf(leaf, context);
    }
    const uint64_t end = MIN((uint64_t)leaf->offset + leaf->size, (uint64_t)tracking->offset + tracking->size);
    const uint32_t skipped = MAX(tracking->offset, leaf->offset) - leaf->offset;
    for (uint64_t at = leaf->offset + skipped - skipped % LONGEST_HEX; at < end; at += LONGEST_HEX) {
        g_autoptr(GString) path = g_string_new(leaf->path);
        struct leaf row = *leaf;
        row.offset = (uint32_t)at;
        row.size = MIN(LONGEST_HEX, leaf->offset + leaf->size - row.offset);
        leaf_append_indices(path, leaf, row.offset, row.size);
        row.path = path->str;
        if (!track_leaf(&row, context)) {
            return false;
        }
    }
    return true;
}

/* False if the range has more fields than it took. */
static bool track(struct states *states, struct tracked_object *tracked, uint32_t offset, uint32_t size, unsigned limit)
{
    struct tracking tracking = {states, tracked, limit, offset, size};
    const struct object *object = tracked->object;
    if (object->class->type != NULL) {
        const struct leaf_query query = {
            .object = object, .offset = offset, .size = size, .view = VIEW_PLAIN, .choice = LEAVES_WHOLE};
        return leaves_visit(&query, track_rows, &tracking);
    }
    for (uint64_t start = offset - offset % WORD; start < MIN((uint64_t)offset + size, object->size); start += WORD) {
        g_autofree char *path = object->size > WORD ? g_strdup_printf("+%u", (uint32_t)start) : g_strdup("");
        const struct leaf word = {
            .path = path, .offset = (uint32_t)start, .size = (uint32_t)MIN(WORD, object->size - start)};
        if (!track_leaf(&word, &tracking)) {
            return false;
        }
    }
    return true;
}

unsigned states_request(struct states *states, const struct event *event, bool is_key)
{
    const uint64_t copy = event_copy(event);
    struct tracked_object *tracked = g_hash_table_lookup(states->by_copy, &copy);
    if (tracked == NULL) {
        tracked = g_new(struct tracked_object, 1);
        *tracked =
            (struct tracked_object){.copy = copy,
                                    .number = states->objects->len,
                                    .object = event->object,
                                    .pid = event->thread->pid,
                                    .is_forked = !event->object->shared && event->thread->space != event->object->space,
                                    .fields = g_ptr_array_new_with_free_func(field_destroy)};
        g_ptr_array_add(states->objects, tracked);
        g_hash_table_add(states->by_copy, tracked);
        const unsigned limit = states->fields < FIELDS_FOR_CONTEXT ? FIRST_FIELDS : 0;
        tracked->partial = !track(states, tracked, 0, event->object->size, limit);
    }
    if (tracked->partial && is_key) {
        tracked->partial = !track(states, tracked, 0, event->object->size, FIRST_FIELDS);
    }
    if (tracked->partial && event_is_access(event) && !(event->flags & EVENT_OUTSIDE)) {
        track(states, tracked, event->offset, event->size, TOUCHED_FIELDS);
    }
    g_array_append_val(states->seqs, event->seq);
    return tracked->number;
}

bool states_find(const struct states *states, uint64_t copy, unsigned *number)
{
    const struct tracked_object *tracked = g_hash_table_lookup(states->by_copy, &copy);
    *number = tracked != NULL ? tracked->number : 0;
    return tracked != NULL;
}

static void seed(struct states *states, struct tracked_object *tracked, uint64_t seq)
{
    states->replayed += seq + MIN(tracked->object->size, TRACE_MAX_SNAPSHOT_BYTES) + SEEDING_BUDGET / 1000;
    if (states->replayed > SEEDING_BUDGET) {
        return;
    }
    struct object_contents *contents = object_contents_at(states->trace, tracked->object, seq, tracked->pid);
    for (unsigned i = 0; i < tracked->fields->len; i++) {
        struct tracked_field *field = tracked->fields->pdata[i];
        if (object_contents_known(contents, field->leaf.offset, field->leaf.size)) {
            memcpy(field->bytes, contents->bytes + field->leaf.offset, field->leaf.size);
            memset(field->known, 1, field->leaf.size);
        }
        const struct byte_writer *writer = object_contents_writer(contents, &field->leaf);
        field->writer_seq = writer != NULL ? writer->seq : 0;
        field->writer_stack = writer != NULL ? writer->stack : NULL;
    }
    object_contents_destroy(contents);
}

static void apply(struct tracked_field *field, const struct event *event)
{
    const struct leaf *leaf = &field->leaf;
    const uint64_t start = MAX(leaf->offset, event->offset);
    const uint64_t end = MIN((uint64_t)leaf->offset + leaf->size, (uint64_t)event->offset + event->size);
    const uint64_t kept_end = event->after != NULL ? (uint64_t)event->offset + event->kept : 0;
    uint8_t earlier[FIELD_BYTES];
    memcpy(earlier, field->bytes, sizeof earlier);
    for (uint64_t at = start; at < end && (at < kept_end || event->kind != EVENT_READ); at++) {
        const uint8_t byte = at < kept_end ? event->after[at - event->offset] : 0;
        field->dirty |= field->bytes[at - leaf->offset] != byte || field->known[at - leaf->offset] != (at < kept_end);
        field->bytes[at - leaf->offset] = byte;
        field->known[at - leaf->offset] = at < kept_end;
    }
    if (event_is_store(event) && (leaf->bit_size == 0 || kept_end == 0 || leaf_differs(leaf, earlier, field->bytes))) {
        field->writer_seq = event->seq;
        field->writer_stack = event->stack;
        field->dirty = true;
    }
}

static void note_state(struct states *states, struct tracked_field *field, const struct event *event)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (memchr(field->known, 0, field->leaf.size) != NULL) {
        text_add(text, "(unknown)");
    } else {
        const struct value_scope scope = value_scope_of(states->trace, event);
        value_append_text(text, &scope, &field->leaf, field->bytes);
    }
    const bool written = field->writer_seq != 0;
    json_open(field->states, '[');
    json_unsigned(field->states, event->seq);
    json_string(field->states, text->str);
    json_signed(field->states, written ? (int64_t)field->writer_seq : -1);
    json_signed(field->states, written ? (int64_t)numbering_of(states->stacks, field->writer_stack) : -1);
    json_close(field->states, ']');
    field->dirty = false;
}

static void replay_event(struct states *states, const struct event *event, bool wanted)
{
    const uint64_t copy = event_copy(event);
    struct tracked_object *tracked = g_hash_table_lookup(states->by_copy, &copy);
    if (tracked == NULL) {
        return;
    }
    if (!tracked->started && event->kind != EVENT_WATCH) {
        seed(states, tracked, event->seq);
    }
    tracked->started = true;
    for (unsigned i = 0; i < tracked->fields->len; i++) {
        struct tracked_field *field = tracked->fields->pdata[i];
        if (event->kind != EVENT_UNWATCH &&
            ranges_overlap(field->leaf.offset, field->leaf.size, event->offset, event->size)) {
            apply(field, event);
        }
        if (wanted && field->dirty) {
            note_state(states, field, event);
        }
    }
}

static void replay(struct states *states)
{
    const struct event_filter filter = {.kinds = ((2U << EVENT_UNWATCH) - 1) | 1U << EVENT_CONTENTS};
    struct event_reader *reader = event_reader_create(states->trace, &filter);
    unsigned next = 0;
    for (const struct event *event = event_reader_next(reader); event != NULL && next < states->seqs->len;
         event = event_reader_next(reader)) {
        const bool wanted = event->kind != EVENT_CONTENTS && event->seq == g_array_index(states->seqs, uint64_t, next);
        next += wanted;
        replay_event(states, event, wanted);
    }
    event_reader_destroy(reader);
}

static int compare_offsets(const void *first, const void *second)
{
    const struct leaf *a = &(*(struct tracked_field *const *)first)->leaf;
    const struct leaf *b = &(*(struct tracked_field *const *)second)->leaf;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void append_life(GString *out, const struct object *object)
{
    if (object->allocated_by != NULL || object->freed_by != NULL) {
        json_unsigned(json_key(out, "allocated"), object->watch_seq);
        json_unsigned(json_key(out, "freed"), object->freed_by != NULL ? object->unwatch_seq : 0);
    }
}

void states_append_json(GString *out, struct states *states)
{
    replay(states);
    json_open(out, '[');
    for (unsigned i = 0; i < states->objects->len; i++) {
        const struct tracked_object *tracked = states->objects->pdata[i];
        g_ptr_array_sort(tracked->fields, compare_offsets);
        json_open(out, '{');
        g_autoptr(GString) label = g_string_new(NULL);
        object_append_name(label, tracked->object, false);
        if (tracked->is_forked) {
            g_string_append_printf(label, " in process %u", tracked->pid);
        }
        json_string(json_key(out, "name"), label->str);
        json_unsigned(json_key(out, "id"), tracked->object->id);
        append_life(out, tracked->object);
        json_bool(json_key(out, "partial"), tracked->partial);
        json_open(json_key(out, "fields"), '[');
        for (unsigned j = 0; j < tracked->fields->len; j++) {
            const struct tracked_field *field = tracked->fields->pdata[j];
            json_open(out, '{');
            json_string(json_key(out, "path"), field->leaf.path);
            g_string_append_printf(json_key(out, "bytes"), "[%u,%u]", field->leaf.offset, field->leaf.size);
            g_string_append_printf(json_key(out, "states"), "[%s]}", field->states->str);
        }
        text_add(out, "]}");
    }
    json_close(out, ']');
}
