#include "trace/replay/pending_writes.h"
#include "trace/replay/replay_state.h"

/* Changed bytes with fewer equal ones than this between them are one change, as in a number that was overwritten. */
enum { SMALLEST_GAP = 8 };

static bool contradicts(const struct shadow *shadow, const struct observed_bytes *observed, uint32_t at)
{
    return shadow_knows(shadow, (uint64_t)observed->offset + at) &&
           shadow->bytes[observed->offset + at] != observed->bytes[at];
}

/* Finds the next change from *start on, and returns its length, or 0. */
static uint32_t find_change(const struct shadow *shadow, const struct observed_bytes *observed, uint32_t *start)
{
    while (*start < observed->size && !contradicts(shadow, observed, *start)) {
        ++*start;
    }
    uint32_t end = *start;
    for (uint32_t at = end; at < observed->size && at - end < SMALLEST_GAP && at - *start < TRACE_MAX_EVENT_BYTES &&
                            shadow_knows(shadow, (uint64_t)observed->offset + at);
         at++) {
        end = contradicts(shadow, observed, at) ? at + 1 : end;
    }
    return end - *start;
}

static void emit_unseen(struct replay *replay, const struct shadow *shadow, const struct observed_bytes *change)
{
    change->tracked->object.unseen++;
    struct event event = {.kind = EVENT_UNSEEN,
                          .via = ACCESS_VIA_CPU,
                          .thread = replay->thread,
                          .stack = trace_empty_stack(replay->trace),
                          .object = &change->tracked->object,
                          .offset = change->offset,
                          .size = change->size,
                          .kept = change->size,
                          .before = shadow->bytes + change->offset,
                          .after = change->bytes};
    event.adjacent = adjacent_bytes_find(&replay->adjacent, shadow, &event);
    replay_emit(replay, &event);
}

static void account_for_changes(struct replay *replay, struct shadow *shadow, const struct observed_bytes *observed)
{
    uint32_t start = 0;
    for (uint32_t size; (size = find_change(shadow, observed, &start)) != 0;) {
        struct observed_bytes change = {observed->tracked, observed->offset + start, size, observed->bytes + start};
        switch (pending_writes_explain(replay, &change)) {
        case CAUSE_WRITE_JUST_EMITTED:
            continue;
        case CAUSE_PENDING_WRITE:
            replay_emit_contents(replay, &change);
            break;
        case CAUSE_UNKNOWN:
            emit_unseen(replay, shadow, &change);
            break;
        }
        observed->tracked->other_changes++;
        start += change.size;
    }
}

void replay_reconcile(struct replay *replay, const struct observed_bytes *observed)
{
    struct tracked_object *tracked = observed->tracked;
    struct shadow *shadow = shadows_find(&replay->shadows, replay->record.space, tracked);
    shadow = shadow != NULL ? shadow : tracked->shared;
    if (shadow == NULL || observed->offset >= shadow->size) {
        return;
    }
    struct observed_bytes held = *observed;
    held.size = MIN(held.size, shadow->size - held.offset);
    if (shadow_matches(shadow, held.offset, held.bytes, held.size)) {
        return;
    }
    if (shadow != tracked->shared) {
        shadow = shadows_own(&replay->shadows, replay->record.space, tracked);
    }
    if (replay_is_checking(replay) && shadow->pauses == 0) {
        account_for_changes(replay, shadow, &held);
    }
    shadow_store(shadow, held.offset, held.bytes, held.size);
}
