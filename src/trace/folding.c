#include "trace/folding.h"

#include "base/packing.h"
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
    fold->count = 1;
    fold->first_offset = event->offset;
    fold->last_seq = event->seq;
    fold->before->len = fold->after->len = fold->covered->len = 0;
    if (event->kept != 0) {
        text_bytes(fold->before, event->before, event->kept);
        text_bytes(fold->after, event->after, event->kept);
    }
    point_at_values(fold);
}

bool events_share_routine_call(const struct event *a, const struct event *b)
{
    return a->thread == b->thread && a->stack->depth == b->stack->depth && event_is_piecewise(a) &&
           event_is_piecewise(b) && a->stack->frames[0]->function == b->stack->frames[0]->function &&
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
        fold->before->str[at] = fold->covered->str[at] ? fold->before->str[at] : (char)event->before[i];
        fold->after->str[at] = (char)event->after[i];
    }
    memset(fold->covered->str + (event->offset - start), 1, event->size);
    whole->offset = start;
    whole->size = size;
    point_at_values(fold);
    fold->count++;
    fold->last_seq = event->seq;
    return true;
}

bool fold_has_gaps(const struct fold *fold)
{
    return memchr(fold->covered->str, 0, fold->covered->len) != NULL;
}

bool fold_add_repeat(struct fold *fold, const struct event *event)
{
    const struct event *first = &fold->event;
    if (event->stack != first->stack || event->thread != first->thread || event->object != first->object ||
        event->kind != first->kind || event->flags != first->flags || event->via != first->via ||
        event->offset != first->offset || event->size != first->size || event->kept != first->kept ||
        (event->kept != 0 && !bytes_equal(event->before, first->after, event->kept))) {
        return false;
    }
    if (event->kept != 0) {
        memcpy(fold->after->str, event->after, event->kept);
    }
    fold->count++;
    fold->last_seq = event->seq;
    return true;
}
