#include "trace/folding.h"

#include "base/packing.h"
#include "trace/fields.h"
#include "trace/string_routines.h"

/* Routines copy their first and last vectors apart from the rest, so pieces may come in any order. */
enum { WIDEST_GAP = 64 * 1024 };

void fold_init(struct fold *fold)
{
    *fold = (struct fold){.before = g_string_new(NULL), .after = g_string_new(NULL), .covered = g_string_new(NULL)};
}

void fold_deinit(struct fold *fold)
{
    g_string_free(fold->before, TRUE);
    g_string_free(fold->after, TRUE);
    g_string_free(fold->covered, TRUE);
}

bool fold_accepts(const struct event *event)
{
    return event->kind <= EVENT_UPDATE && event->loaded == NULL && !(event->flags & EVENT_BREAK) &&
           (event->kept == event->size || event->kept == 0) && event->size <= TRACE_MAX_EVENT_BYTES;
}

static void point_at_values(struct fold *fold)
{
    if (fold->event.kept != 0) {
        fold->event.before = (const uint8_t *)fold->before->str;
        fold->event.after = (const uint8_t *)fold->after->str;
    }
}

void fold_start(struct fold *fold, const struct event *event)
{
    fold->event = *event;
    fold->margins = event->margins != NULL ? *event->margins : (struct margins){0};
    fold->event.margins = &fold->margins;
    fold->count = 1;
    fold->step_size = 0;
    fold->first_offset = event->offset;
    fold->before->len = fold->after->len = fold->covered->len = 0;
    text_bytes(fold->before, event->before, event->kept);
    text_bytes(fold->after, event->after, event->kept);
    point_at_values(fold);
}

bool events_share_routine_call(const struct event *a, const struct event *b)
{
    return a->thread == b->thread && a->stack->depth == b->stack->depth && event_is_piecewise(a) &&
           event_is_piecewise(b) && g_strcmp0(a->stack->frames[0]->function, b->stack->frames[0]->function) == 0 &&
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

/* A piece that only covers old ground belongs to the next call, unless it writes what is already there. */
static bool brings_news(const struct fold *fold, const struct event *event)
{
    const struct event *whole = &fold->event;
    if (event->offset < whole->offset || event->offset + event->size > whole->offset + whole->size) {
        return true;
    }
    const uint32_t start = event->offset - whole->offset;
    if (fold->covered->len != 0 && memchr(fold->covered->str + start, 0, event->size) != NULL) {
        return true;
    }
    const bool restarts = event->stack == whole->stack && event->offset == fold->first_offset;
    return !restarts && (event->kept == 0 || memcmp(whole->after + start, event->after, event->kept) == 0);
}

/* An access that reaches further than the fold has its new margins. */
static void take_margins(struct fold *fold, const struct event *event)
{
    const struct margins theirs = event->margins != NULL ? *event->margins : (struct margins){0};
    if (event->offset < fold->event.offset) {
        fold->margins.lead_size = theirs.lead_size;
        memcpy(fold->margins.lead, theirs.lead, sizeof theirs.lead);
    }
    if (event->offset + event->size > fold->event.offset + fold->event.size) {
        fold->margins.trail_size = theirs.trail_size;
        memcpy(fold->margins.trail, theirs.trail, sizeof theirs.trail);
    }
}

bool fold_add_piece(struct fold *fold, const struct event *event)
{
    struct event *whole = &fold->event;
    const uint32_t start = MIN(whole->offset, event->offset);
    const uint32_t size = MAX(whole->offset + whole->size, event->offset + event->size) - start;
    if (event->object != whole->object || event->kind != whole->kind || event->flags != whole->flags ||
        (event->kept == 0) != (whole->kept == 0) || size > TRACE_MAX_EVENT_BYTES ||
        size > whole->size + event->size + WIDEST_GAP || !brings_news(fold, event)) {
        return false;
    }
    take_margins(fold, event);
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
    fold->count++;
    return true;
}

bool fold_has_gaps(const struct fold *fold)
{
    return memchr(fold->covered->str, 0, fold->covered->len) != NULL;
}

static bool is_alike(const struct event *first, const struct event *event)
{
    return event->stack == first->stack && event->thread == first->thread && event->object == first->object &&
           event->kind == first->kind && event->flags == first->flags && event->via == first->via;
}

static bool append_path_shape(const struct leaf *leaf, void *shape)
{
    text_bytes(shape, leaf->path, strcspn(leaf->path, "["));
    return false;
}

/* Keeps the step at which a loop runs over into the next field on a line of its own. */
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
    take_margins(fold, event);
    text_bytes(fold->before, event->before, event->kept);
    text_bytes(fold->after, event->after, event->kept);
    whole->size += event->size;
    whole->kept += event->kept;
    point_at_values(fold);
    fold->step_size = event->size;
    fold->count++;
    return true;
}

bool fold_add_repeat(struct fold *fold, const struct event *event)
{
    const struct event *first = &fold->event;
    if (!is_alike(first, event) || event->offset != first->offset || event->size != first->size ||
        event->kept != first->kept || (event->kept != 0 && !bytes_equal(event->before, first->after, event->kept))) {
        return false;
    }
    if (event->kept != 0) {
        memcpy(fold->after->str, event->after, event->kept);
    }
    fold->count++;
    return true;
}
