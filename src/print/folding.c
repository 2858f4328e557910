#include "print/folding.h"

#include "base/compare.h"
#include "base/packing.h"
#include "print/outline.h"
#include "trace/model/string_routines.h"

#include <stdlib.h>

/* Routines copy their first and last vectors apart from the rest, so pieces may come in any order. */
enum { WIDEST_GAP = 64 * 1024, STEPS_LINE_WIDTH = 8 };

/* Enough of an access to head a line. */
struct fold_part {
    uint64_t seq;
    uint64_t time_ns;
    const struct stack *stack;
    uint32_t offset;
};

struct fold_line {
    uint32_t start; /* offsets in the object */
    uint32_t end;
    struct fold_part first;
    uint64_t count;
};

void fold_init(struct fold *fold)
{
    *fold = (struct fold){.before = g_string_new(NULL),
                          .after = g_string_new(NULL),
                          .covered = g_string_new(NULL),
                          .parts = g_array_new(FALSE, FALSE, sizeof(struct fold_part))};
}

void fold_deinit(struct fold *fold)
{
    g_string_free(fold->before, TRUE);
    g_string_free(fold->after, TRUE);
    g_string_free(fold->covered, TRUE);
    g_array_unref(fold->parts);
}

bool fold_accepts(const struct event *event)
{
    return event->kind <= EVENT_UPDATE && event->loaded == NULL && !(event->flags & (EVENT_BREAK | EVENT_UNDERRUN)) &&
           (event->kept == event->size || event->kept == 0) && event->size <= TRACE_MAX_EVENT_BYTES;
}

static void point_at_values(struct fold *fold)
{
    if (fold->event.kept != 0) {
        fold->event.before = (const uint8_t *)fold->before->str;
        fold->event.after = (const uint8_t *)fold->after->str;
    }
}

static void copy_lead(struct adjacent_bytes *to, const struct adjacent_bytes *from)
{
    to->lead_size = from != NULL ? from->lead_size : 0;
    if (from != NULL) {
        memcpy(to->lead, from->lead, from->lead_size);
    }
}

static void copy_trail(struct adjacent_bytes *to, const struct adjacent_bytes *from)
{
    to->trail_size = from != NULL ? from->trail_size : 0;
    if (from != NULL) {
        memcpy(to->trail, from->trail, from->trail_size);
    }
}

void fold_start(struct fold *fold, const struct event *event)
{
    fold->event = *event;
    copy_lead(&fold->adjacent, event->adjacent);
    copy_trail(&fold->adjacent, event->adjacent);
    fold->event.adjacent = &fold->adjacent;
    fold->count = 1;
    fold->step_size = 0;
    fold->stride = 0;
    g_array_set_size(fold->parts, 0);
    fold->first_offset = event->offset;
    fold->before->len = fold->after->len = fold->covered->len = 0;
    text_bytes(fold->before, event->before, event->kept);
    text_bytes(fold->after, event->after, event->kept);
    point_at_values(fold);
}

bool events_share_routine_call(const struct event *a, const struct event *b)
{
    return a->thread == b->thread && a->goroutine == b->goroutine && a->stack->depth == b->stack->depth &&
           event_is_piecewise(a) && event_is_piecewise(b) &&
           g_strcmp0(a->stack->frames[0]->function, b->stack->frames[0]->function) == 0 &&
           memcmp(a->stack->frames + 1, b->stack->frames + 1, (a->stack->depth - 1) * sizeof(void *)) == 0;
}

static void widen(GString *bytes, size_t in_front, size_t size)
{
    const size_t old_size = bytes->len;
    g_string_set_size(bytes, size);
    if (in_front != 0) {
        memmove(bytes->str + in_front, bytes->str, old_size);
        memset(bytes->str, 0, in_front);
    }
    memset(bytes->str + in_front + old_size, 0, size - in_front - old_size);
}

/* A piece that covers no new byte, and has the first piece's stack and offset, starts the next call. */
static bool may_continue_call(const struct fold *fold, const struct event *event)
{
    const struct event *whole = &fold->event;
    if (event->offset < whole->offset || event->offset + event->size > whole->offset + whole->size) {
        return true;
    }
    const uint32_t start = event->offset - whole->offset;
    if (fold->covered->len != 0 && memchr(fold->covered->str + start, 0, event->size) != NULL) {
        return true;
    }
    return event->stack != whole->stack || event->offset != fold->first_offset;
}

/* The pieces of one call agree wherever they overlap. */
static bool replaces_a_value(const struct fold *fold, const struct event *event)
{
    const struct event *whole = &fold->event;
    const uint32_t end = MIN(event->offset + event->kept, whole->offset + whole->kept);
    for (uint32_t at = MAX(event->offset, whole->offset); at < end; at++) {
        if ((fold->covered->len == 0 || fold->covered->str[at - whole->offset] != 0) &&
            whole->after[at - whole->offset] != event->after[at - event->offset]) {
            return true;
        }
    }
    return false;
}

static void add_part(struct fold *fold, const struct event *event)
{
    const struct fold_part part = {event->seq, event->time_ns, event->stack, event->offset};
    g_array_append_val(fold->parts, part);
    fold->count++;
}

/* Where an access extends the fold, its adjacent bytes replace the fold's. */
static void take_adjacent_bytes(struct fold *fold, const struct event *event)
{
    if (event->offset < fold->event.offset) {
        copy_lead(&fold->adjacent, event->adjacent);
    }
    if (event->offset + event->size > fold->event.offset + fold->event.size) {
        copy_trail(&fold->adjacent, event->adjacent);
    }
}

bool fold_add_piece(struct fold *fold, const struct event *event)
{
    struct event *whole = &fold->event;
    const uint32_t start = MIN(whole->offset, event->offset);
    const uint32_t size = MAX(whole->offset + whole->size, event->offset + event->size) - start;
    if (event->object != whole->object || event->kind != whole->kind || event->flags != whole->flags ||
        (event->kept == 0) != (whole->kept == 0) || size > TRACE_MAX_EVENT_BYTES ||
        size > whole->size + event->size + WIDEST_GAP || !may_continue_call(fold, event) ||
        replaces_a_value(fold, event)) {
        return false;
    }
    take_adjacent_bytes(fold, event);
    if (fold->covered->len == 0) {
        memset(text_extend(fold->covered, whole->size), 1, whole->size);
    }
    widen(fold->covered, whole->offset - start, size);
    if (event->kept != 0) {
        widen(fold->before, whole->offset - start, size);
        widen(fold->after, whole->offset - start, size);
        whole->kept = size;
    }
    for (uint32_t i = 0, at = event->offset - start; i < event->kept; i++, at++) {
        if (fold->covered->str[at] == 0) {
            fold->before->str[at] = (char)event->before[i];
        }
        fold->after->str[at] = (char)event->after[i];
    }
    memset(fold->covered->str + (event->offset - start), 1, event->size);
    whole->offset = start;
    whole->size = size;
    point_at_values(fold);
    add_part(fold, event);
    return true;
}

static bool is_alike(const struct event *first, const struct event *event)
{
    return event->stack == first->stack && event->thread == first->thread && event->goroutine == first->goroutine &&
           event->object == first->object && event->kind == first->kind && event->flags == first->flags &&
           event->via == first->via;
}

static bool append_path_shape(const struct leaf *leaf, void *shape)
{
    text_bytes(shape, leaf->path, strcspn(leaf->path, "[("));
    return false;
}

/* Whether both offsets are in one field or array. A step that overruns into the next field gets a line of its own. */
static bool in_one_field(const struct object *object, uint32_t first, uint32_t second)
{
    g_autoptr(GString) first_shape = g_string_new(NULL);
    g_autoptr(GString) second_shape = g_string_new(NULL);
    object_visit_leaves(object, first, 1, append_path_shape, first_shape);
    object_visit_leaves(object, second, 1, append_path_shape, second_shape);
    return g_string_equal(first_shape, second_shape);
}

bool fold_add_step(struct fold *fold, const struct event *event)
{
    struct event *whole = &fold->event;
    if (!is_alike(whole, event) || event->via != ACCESS_VIA_CPU || event->offset != whole->offset + whole->size ||
        event->size != (fold->count == 1 ? whole->size : fold->step_size) || (event->kept == 0) != (whole->kept == 0) ||
        whole->size + event->size > TRACE_MAX_EVENT_BYTES ||
        !in_one_field(whole->object, whole->offset, event->offset)) {
        return false;
    }
    take_adjacent_bytes(fold, event);
    text_bytes(fold->before, event->before, event->kept);
    text_bytes(fold->after, event->after, event->kept);
    whole->size += event->size;
    whole->kept += event->kept;
    point_at_values(fold);
    fold->step_size = event->size;
    add_part(fold, event);
    return true;
}

/* A leaf visitor. It returns false, and sets `is_signed`, if the fold's event is exactly one integer. */
static bool is_other_than_integer(const struct leaf *leaf, void *context)
{
    struct fold *fold = context;
    struct leaf part = *leaf;
    if (leaf->type != NULL && leaf->type->role == ROLE_END_POINTER) {
        return true; /* its step in bytes is not that of the count that is printed */
    }
    if (leaf->type == NULL) {
        part.offset = fold->event.offset;
        part.size = fold->event.size;
    }
    return part.offset != fold->event.offset || part.size != fold->event.size ||
           !leaf_is_integer(&part, &fold->is_signed);
}

static __int128 change_by(const struct event *store, bool is_signed)
{
    const unsigned bits = 8 * CLAMP(store->kept, 1, 8);
    const uint64_t before = extend_bits(load_small(store->before, store->kept), bits, is_signed);
    const uint64_t after = extend_bits(load_small(store->after, store->kept), bits, is_signed);
    return is_signed ? (__int128)(int64_t)after - (int64_t)before : (__int128)after - before;
}

/* Whether, with this event added, all the values still follow from the first, the last and the count. */
static bool keeps_stride(struct fold *fold, const struct event *event)
{
    const struct event *first = &fold->event;
    if (!bytes_equal(event->before, first->after, event->kept) ||
        (event->adjacent != NULL &&
         (memcmp(event->adjacent->lead, fold->adjacent.lead, event->adjacent->lead_size) != 0 ||
          memcmp(event->adjacent->trail, fold->adjacent.trail, event->adjacent->trail_size) != 0))) {
        return false;
    }
    if (fold->stride != 0) {
        return change_by(event, fold->is_signed) == fold->stride;
    }
    if (bytes_equal(event->before, event->after, event->kept)) {
        return true;
    }
    const struct leaf_query query = {.object = event->object,
                                     .offset = event->offset,
                                     .size = event->size,
                                     .view = VIEW_PLAIN,
                                     .by_element = true,
                                     .event = event};
    if (fold->count != 1 || event->size > sizeof(uint64_t) || leaves_visit(&query, is_other_than_integer, fold) ||
        change_by(event, fold->is_signed) != change_by(first, fold->is_signed)) {
        return false;
    }
    fold->stride = change_by(event, fold->is_signed);
    return true;
}

bool fold_add_repeat(struct fold *fold, const struct event *event)
{
    const struct event *first = &fold->event;
    if (!is_alike(first, event) || event->offset != first->offset || event->size != first->size ||
        event->kept != first->kept || fold->step_size != 0 || (event->kept != 0 && !keeps_stride(fold, event))) {
        return false;
    }
    bytes_copy((uint8_t *)fold->after->str, event->after, event->kept);
    fold->count++;
    return true;
}

static void add_line(GArray *lines, uint32_t start, uint32_t end)
{
    const struct fold_line line = {.start = start, .end = end};
    g_array_append_val(lines, line);
}

static void divide_at_gaps(const struct fold *fold, GArray *lines)
{
    const GString *covered = fold->covered;
    for (size_t start = 0; start < covered->len; start++) {
        const size_t length = strlen(covered->str + start);
        if (length != 0) {
            add_line(lines, fold->event.offset + (uint32_t)start, fold->event.offset + (uint32_t)(start + length));
        }
        start += length;
    }
}

static void divide_steps(const struct fold *fold, GArray *lines)
{
    g_autoptr(GArray) outline = outline_create(&fold->event, false, NULL);
    uint32_t start = fold->event.offset;
    unsigned width = 0;
    for (guint i = 0; i < outline->len; i++) {
        const struct outline_item *item = &g_array_index(outline, struct outline_item, i);
        width += outline_item_width(item);
        if (width > STEPS_LINE_WIDTH && item->offset >= start + fold->step_size) {
            const uint32_t end = item->offset - (item->offset - start) % fold->step_size;
            add_line(lines, start, end);
            start = end;
            width = outline_item_width(item);
        }
    }
    add_line(lines, start, fold->event.offset + fold->event.size);
}

static int compare_part_with_line(const void *key, const void *element)
{
    const struct fold_part *part = key;
    const struct fold_line *line = element;
    return (part->offset >= line->end) - (part->offset < line->start);
}

static void count_part(GArray *lines, const struct fold_part *part)
{
    struct fold_line *line = bsearch(part, lines->data, lines->len, sizeof *line, compare_part_with_line);
    if (line != NULL && line->count++ == 0) {
        line->first = *part;
    }
}

static int compare_first_events(const void *first, const void *second)
{
    const struct fold_line *a = first;
    const struct fold_line *b = second;
    return compare_numbers(a->first.seq, b->first.seq);
}

static void visit_line(const struct fold *fold, const struct fold_line *line, fold_line_visitor *visit, void *context)
{
    struct event event = fold->event;
    struct adjacent_bytes adjacent = fold->adjacent;
    adjacent.lead_size = line->start == event.offset ? adjacent.lead_size : 0;
    adjacent.trail_size = line->end == event.offset + event.size ? adjacent.trail_size : 0;
    if (event.kept != 0) {
        event.before += line->start - event.offset;
        event.after += line->start - event.offset;
        event.kept = line->end - line->start;
    }
    event.seq = line->first.seq;
    event.time_ns = line->first.time_ns;
    event.stack = line->first.stack;
    event.offset = line->start;
    event.size = line->end - line->start;
    event.adjacent = &adjacent;
    visit(fold, &event, line->count, context);
}

void fold_visit_lines(const struct fold *fold, fold_line_visitor *visit, void *context)
{
    const struct event *whole = &fold->event;
    if (fold->parts->len == 0 || (fold->step_size != 0 && whole->kept == 0)) {
        visit(fold, whole, fold->count, context);
        return;
    }
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct fold_line));
    (fold->step_size != 0 ? divide_steps : divide_at_gaps)(fold, lines);
    count_part(lines, &(struct fold_part){whole->seq, whole->time_ns, whole->stack, fold->first_offset});
    for (guint i = 0; i < fold->parts->len; i++) {
        count_part(lines, &g_array_index(fold->parts, struct fold_part, i));
    }
    g_array_sort(lines, compare_first_events);
    for (guint i = 0; i < lines->len; i++) {
        visit_line(fold, &g_array_index(lines, struct fold_line, i), visit, context);
    }
}
