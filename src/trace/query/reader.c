#include "trace/query/reader.h"

#include "base/progress.h"
#include "trace/model/field_patterns.h"
#include "trace/sealed/block_reader.h"

enum match { MATCH_UNKNOWN, MATCH_NO, MATCH_YES };
enum stack_match { STACK_KNOWN = 1, STACK_HAS_FUNCTION = 2, STACK_HAS_LINE = 4, STACK_PASSES = 7 };

#define FIELD_MEMO_SLOTS 1024U

struct field_memo {
    const struct object_class *class;
    uint32_t id;
    uint32_t object_size;
    uint32_t offset;
    uint32_t size;
    bool overlaps;
};

struct event_reader {
    struct trace *trace;
    struct event_filter filter;
    struct block_reader *block;
    guint next_block;
    bool in_block;
    uint64_t from;
    bool is_selective;
    bool fields_have_ids; /* as in make#3+8/4 */

    /* Caches of the filter's result: an enum match or stack_match for each row of a table. */
    uint8_t *object_matches;
    uint8_t *stack_matches;
    uint8_t *frame_matches;
    struct field_memo *field_memo;
    struct field_matcher fields;
};

static bool has_id(const uint32_t *ids, uint32_t id)
{
    while (ids != NULL && *ids != 0 && *ids != id) {
        ids++;
    }
    return ids == NULL || *ids != 0;
}

bool event_filter_has_pid(const struct event_filter *filter, uint32_t pid)
{
    return has_id(filter->pids, pid);
}

bool event_filter_has_object(const struct event_filter *filter, const struct object *object)
{
    const char *const *name = filter->objects;
    while (name != NULL && *name != NULL && !object_is_named(object, *name)) {
        name++;
    }
    return name == NULL || *name != NULL;
}

static bool filters_stacks(const struct event_filter *filter)
{
    return filter->functions != NULL || filter->lines != NULL;
}

bool event_filter_narrows_objects(const struct event_filter *filter)
{
    return filter->fields != NULL || filters_stacks(filter) || filter->kinds != 0 || filter->changes || filter->freed ||
           filter->outside || filter->pids != NULL || filter->tids != NULL || filter->from != 0 || filter->to != 0;
}

static bool is_in_any(const struct frame *frame, const struct source_lines *lines)
{
    while (lines != NULL && lines->file != NULL && !frame_is_in_lines(frame, lines)) {
        lines++;
    }
    return lines != NULL && lines->file != NULL;
}

/* The parts of the filter that the frame satisfies, as enum stack_match. A part that is not set always counts. */
static uint8_t match_frame(const struct event_filter *filter, const struct frame *frame)
{
    const char *const *function = filter->functions;
    while (function != NULL && *function != NULL && !frame_is_function(frame, *function)) {
        function++;
    }
    const bool has_function = function == NULL || *function != NULL || is_in_any(frame, filter->function_lines);
    const bool has_line = filter->lines == NULL || is_in_any(frame, filter->lines);
    return STACK_KNOWN | (has_function ? STACK_HAS_FUNCTION : 0) | (has_line ? STACK_HAS_LINE : 0);
}

struct event_reader *event_reader_create(struct trace *trace, const struct event_filter *filter)
{
    struct event_reader *reader = g_new0(struct event_reader, 1);
    reader->trace = trace;
    reader->block = block_reader_create(trace);
    struct event_filter *own = &reader->filter;
    if (filter != NULL) {
        *own = *filter;
    }
    own->kinds = own->kinds != 0 ? own->kinds : (1U << EVENT_KIND_COUNT) - 1;
    own->to = own->to != 0 ? own->to : UINT64_MAX;
    reader->is_selective = own->objects != NULL || own->fields != NULL || filters_stacks(own) || own->changes ||
                           own->freed || own->outside || own->pids != NULL || own->tids != NULL;
    reader->object_matches = own->objects != NULL ? g_malloc0(trace->objects->len) : NULL;
    reader->stack_matches = filters_stacks(own) ? g_malloc0(trace->stacks->len) : NULL;
    reader->frame_matches = filters_stacks(own) ? g_malloc0(trace->frames->len) : NULL;
    reader->field_memo = own->fields != NULL ? g_new0(struct field_memo, FIELD_MEMO_SLOTS) : NULL;
    reader->fields.patterns = own->fields;
    for (const char *const *field = own->fields; field != NULL && *field != NULL; field++) {
        reader->fields_have_ids |= strchr(*field, '#') != NULL;
    }
    event_reader_seek(reader, 0);
    return reader;
}

void event_reader_destroy(struct event_reader *reader)
{
    if (reader != NULL) {
        progress_clear();
        block_reader_destroy(reader->block);
        g_free(reader->object_matches);
        g_free(reader->stack_matches);
        g_free(reader->frame_matches);
        g_free(reader->field_memo);
        field_matcher_deinit(&reader->fields);
        g_free(reader);
    }
}

void event_reader_seek(struct event_reader *reader, uint64_t seq)
{
    const GArray *blocks = reader->trace->blocks;
    reader->from = MAX(seq, reader->filter.from);
    guint low = 0;
    for (guint high = blocks->len; low < high;) {
        const guint middle = low + (high - low) / 2;
        const struct block_entry *entry = &g_array_index(blocks, struct block_entry, middle);
        if (entry->first_seq + entry->events <= reader->from) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    reader->next_block = low;
    reader->in_block = false;
}

static bool has_object(struct event_reader *reader, const struct object *object)
{
    if (object == NULL) {
        return false;
    }
    uint8_t *match = &reader->object_matches[object->index];
    if (*match == MATCH_UNKNOWN) {
        *match = event_filter_has_object(&reader->filter, object) ? MATCH_YES : MATCH_NO;
    }
    return *match == MATCH_YES;
}

static bool has_stack(struct event_reader *reader, const struct stack *stack)
{
    uint8_t *match = &reader->stack_matches[stack->index];
    if (*match == 0) {
        *match = STACK_KNOWN;
        for (uint32_t i = 0; *match != STACK_PASSES && i < stack->depth; i++) {
            uint8_t *frame_match = &reader->frame_matches[stack->frames[i]->index];
            *frame_match = *frame_match != 0 ? *frame_match : match_frame(&reader->filter, stack->frames[i]);
            *match |= *frame_match;
        }
    }
    return *match == STACK_PASSES;
}

static bool has_field(struct event_reader *reader, const struct event *event)
{
    if (!event_is_access(event) || event->flags & EVENT_OUTSIDE) {
        return false;
    }
    const struct object *object = event->object;
    struct field_memo *memo =
        &reader->field_memo[(object->class->index * 131 + event->offset * 7 + event->size) % FIELD_MEMO_SLOTS];
    if (memo->class != object->class || memo->object_size != object->size || memo->offset != event->offset ||
        memo->size != event->size || (reader->fields_have_ids && memo->id != object->id)) {
        *memo = (struct field_memo){object->class, object->id,  object->size,
                                    event->offset, event->size, event_touches_fields(event, &reader->fields, false)};
    }
    return memo->overlaps && (!reader->filter.changes || event_touches_fields(event, &reader->fields, true));
}

static bool is_selected(struct event_reader *reader, const struct event *event)
{
    const struct event_filter *filter = &reader->filter;
    const unsigned misuse = (filter->freed ? EVENT_FREED : 0) | (filter->outside ? EVENT_OUTSIDE : 0);
    return has_id(filter->pids, event->thread->pid) && has_id(filter->tids, event->thread->tid) &&
           (!filter->changes || event_changes(event)) &&
           (misuse == 0 || (event_is_access(event) && event->flags & misuse)) &&
           (filter->objects == NULL || has_object(reader, event->object)) &&
           (!filters_stacks(filter) || has_stack(reader, event->stack)) &&
           (filter->fields == NULL || has_field(reader, event));
}

bool event_reader_selects(struct event_reader *reader, const struct event *event)
{
    const struct event_filter *filter = &reader->filter;
    return event->seq >= filter->from && event->seq <= filter->to && filter->kinds >> event->kind & 1 &&
           (!reader->is_selective || is_selected(reader, event));
}

static bool enter_next_block(struct event_reader *reader)
{
    const GArray *blocks = reader->trace->blocks;
    if (reader->next_block >= blocks->len) {
        progress_clear();
        return false;
    }
    const struct block_entry *entry = &g_array_index(blocks, struct block_entry, reader->next_block++);
    progress_show("Reading the trace", entry->first_seq, reader->trace->summary.events);
    block_reader_load(reader->block, entry);
    return true;
}

const struct event *event_reader_next(struct event_reader *reader)
{
    while (reader->in_block || enter_next_block(reader)) {
        const struct event *event = block_reader_next(reader->block);
        reader->in_block = event != NULL && event->seq <= reader->filter.to;
        if (event != NULL && !reader->in_block) {
            reader->next_block = reader->trace->blocks->len;
        } else if (event != NULL && event->seq >= reader->from && reader->filter.kinds >> event->kind & 1 &&
                   (!reader->is_selective || is_selected(reader, event))) {
            return event;
        }
    }
    return NULL;
}

bool event_filter_count(const struct event_filter *filter, const struct access_count *count, struct access_count *kept)
{
    const uint32_t kinds = filter->kinds != 0 ? filter->kinds : UINT32_MAX;
    *kept = *count;
    kept->reads = kinds >> EVENT_READ & 1 && !filter->changes ? count->reads : 0;
    kept->writes = kinds >> EVENT_WRITE & 1 ? count->writes : 0;
    kept->updates = kinds >> EVENT_UPDATE & 1 ? count->updates : 0;
    uint8_t match = filters_stacks(filter) ? 0 : STACK_PASSES;
    for (uint32_t i = 0; match != STACK_PASSES && i < count->stack->depth; i++) {
        match |= match_frame(filter, count->stack->frames[i]);
    }
    return (kept->reads | kept->writes | kept->updates) != 0 && match == STACK_PASSES &&
           event_filter_has_object(filter, count->object);
}
