#include "base/packing.h"
#include "trace/model/string_routines.h"
#include "trace/replay/pending_writes.h"
#include "trace/replay/replay_state.h"

static inline uint16_t event_flags_of(unsigned flags)
{
    return (flags & ACCESS_ATOMIC ? EVENT_ATOMIC : 0) | (flags & ACCESS_FREED ? EVENT_FREED : 0) |
           (flags & ACCESS_INFERRED ? EVENT_INFERRED : 0) | (flags & ACCESS_BREAK ? EVENT_BREAK : 0) |
           (flags & ACCESS_LATE ? EVENT_LATE : 0) | (flags & ACCESS_OUTSIDE ? EVENT_OUTSIDE : 0) |
           (flags & ACCESS_HELD ? EVENT_HELD : 0) |
           (flags & ACCESS_OUTSIDE && flags & ACCESS_UNDERRUN ? EVENT_UNDERRUN : 0);
}

static inline bool decode(const struct raw_record *record, struct event *event)
{
    const struct access_record *access = (const void *)record->timed;
    if (record->size < sizeof *access || (uint64_t)access->offset + access->length > OBJECT_MAX_SIZE) {
        return false;
    }
    const unsigned flags = access->flags;
    const bool stores = flags & ACCESS_WRITE;
    const uint32_t values = !stores ? 1 : flags & ACCESS_LOADED ? 3 : 2;
    const uint32_t payload = record->size - sizeof *access;
    uint32_t kept = access->length;
    if (flags & (ACCESS_NO_VALUES | ACCESS_TRUNCATED)) {
        kept = flags & ACCESS_NO_VALUES ? 0 : MIN(kept, payload / values);
    }
    const uint8_t *first = kept != 0 ? (const uint8_t *)(access + 1) : NULL;
    *event = (struct event){.kind = !stores               ? EVENT_READ
                                    : flags & ACCESS_READ ? EVENT_UPDATE
                                                          : EVENT_WRITE,
                            .flags = event_flags_of(flags),
                            .via = access->via,
                            .offset = access->offset,
                            .size = access->length,
                            .kept = kept,
                            .before = first,
                            .after = stores && kept != 0 ? first + kept : first,
                            .loaded = values == 3 && kept != 0 ? first + 2 * (size_t)kept : NULL};
    return (uint64_t)kept * values <= payload;
}

bool access_to_event(const struct raw_record *record, struct event *event)
{
    return decode(record, event);
}

/* libc reads whole vectors around a string, and so into a freed block that lies next to it. */
static bool looks_past_live_block(const struct live_read *last, const struct event *event)
{
    enum { REACH = 256 };
    const uint64_t address = event->object->address + event->offset;
    return event->kind == EVENT_READ && last->stack != NULL && address - last->address + REACH < 2 * REACH &&
           event_is_piecewise(event) && event->stack->depth > 1 && last->stack->depth == event->stack->depth &&
           last->stack->frames[1] == event->stack->frames[1];
}

static inline void count_use_after_free(struct replay *replay, const struct event *event)
{
    struct live_read *last = &replay->live_reads[event->thread->index % G_N_ELEMENTS(replay->live_reads)];
    if (event->flags & EVENT_FREED) {
        replay->uses_after_free += !looks_past_live_block(last, event);
    } else {
        *last =
            (struct live_read){event->kind == EVENT_READ ? event->stack : NULL, event->object->address + event->offset};
    }
}

static inline void publish(struct replay *replay, struct tracked_object *tracked, const struct shadow *shadow,
                           struct event *event)
{
    event->adjacent = adjacent_bytes_find(&replay->adjacent, shadow, event);
    count_access(&tracked->object, event->kind);
    count_use_after_free(replay, event);
    replay_emit(replay, event);
}

static void store(struct replay *replay, struct shadow *shadow, const struct event *event)
{
    if (shadow == NULL || event->kind == EVENT_READ) {
        return;
    }
    shadow_store(shadow, event->offset, event->after, event->kept);
    if (event->kept < event->size && replay->keeps_contents) {
        shadow_forget(&replay->shadows, shadow, event->offset + event->kept, event->size - event->kept);
        replay_mark_unverified(replay, UNVERIFIED_LONG_WRITE, shadow->tracked);
    }
}

/* Narrows an inferred write to the bytes that no other event explains. False if none are left. */
static bool trim_explained(struct event *event)
{
    uint32_t start = 0;
    uint32_t end = event->kept;
    while (start < end && event->before[start] == event->after[start]) {
        start++;
    }
    while (start < end && event->before[end - 1] == event->after[end - 1]) {
        end--;
    }
    event->offset += start;
    event->size = event->kept = end - start;
    event->before += start;
    event->after += start;
    event->loaded = NULL;
    return start != end;
}

static struct shadow *shadow_to_change(struct replay *replay, uint32_t space, struct tracked_object *tracked)
{
    return tracked->shared != NULL ? tracked->shared : shadows_own(&replay->shadows, space, tracked);
}

void replay_late_write(struct replay *replay, struct event *event)
{
    struct tracked_object *tracked = (struct tracked_object *)event->object;
    struct shadow *shadow = shadow_to_change(replay, event->thread->space, tracked);
    if (shadow != NULL && shadow->pauses == 0 && event->kept != 0) {
        uint8_t *old = (uint8_t *)g_string_set_size(replay->scratch, event->kept)->str;
        for (uint32_t i = 0; i < event->kept; i++) {
            const uint64_t offset = (uint64_t)event->offset + i;
            old[i] = shadow_knows(shadow, offset) ? shadow->bytes[offset] : event->before[i];
        }
        event->before = old;
        if (event->flags & EVENT_INFERRED && event->kept == event->size && !trim_explained(event)) {
            return;
        }
    }
    store(replay, shadow, event);
    publish(replay, tracked, shadow, event);
}

/* Updates the shadow for a write that the user left out, or whose event was emitted earlier. */
static void replay_write_without_event(struct replay *replay, struct tracked_object *tracked, const struct event *event)
{
    struct shadow *shadow = shadow_to_change(replay, replay->record.space, tracked);
    if (event->kind == EVENT_READ || !replay->keeps_contents ||
        (shadow != NULL && event->kept == event->size &&
         shadow_matches(shadow, event->offset, event->after, event->kept))) {
        return;
    }
    store(replay, shadow, event);
    tracked->other_changes++;
    replay_emit_contents(replay, &(struct observed_bytes){tracked, event->offset, event->kept, event->after});
    if (event->kept < event->size) {
        replay_emit_contents(
            replay, &(struct observed_bytes){tracked, event->offset + event->kept, event->size - event->kept, NULL});
    }
}

static bool fit_to_object(struct tracked_object *tracked, const struct event *event)
{
    if (!tracked->described) {
        tracked->object.size = MAX(tracked->object.size, event->offset + event->size);
    }
    return event->offset + event->size <= tracked->object.size;
}

/* Its bytes are from the call's entry. If they differ, others may have written since, so that is no unseen change. */
static void check_late_read(struct replay *replay, struct tracked_object *tracked, const struct event *event)
{
    const struct shadow *shadow = shadows_find(&replay->shadows, replay->record.space, tracked);
    if (shadow != NULL && !shadow_matches(shadow, event->offset, event->before, event->kept)) {
        replay_mark_unverified(replay, UNVERIFIED_LATE_READ, tracked);
    }
}

/* No shadow has the bytes outside a block, nor those of a block under --misuse. */
static void replay_misuse(struct replay *replay, const struct access_record *access, struct tracked_object *tracked,
                          struct event *event)
{
    struct object *object = &tracked->object;
    if (event->flags & EVENT_OUTSIDE ? event->kind == EVENT_READ || event->offset < object->size
                                     : !fit_to_object(tracked, event)) {
        replay_record(replay, SIZE_MAX);
        return;
    }
    if (access->flags & ACCESS_OLD_UNKNOWN && event->kind != EVENT_READ) {
        event->kept = 0;
        event->before = event->after = event->loaded = NULL;
    }
    event->object = object;
    event->stack = stacks_get(&replay->catalog.stacks, access->timed.stack);
    count_access(object, event->kind);
    replay->outside_writes += (event->flags & EVENT_OUTSIDE) != 0;
    replay->uses_after_free += (event->flags & EVENT_OUTSIDE) == 0;
    replay_emit(replay, event);
}

static void replay_any_access(struct replay *replay, const struct access_record *access, struct event *event)
{
    struct tracked_object *tracked = replay_object(replay, access->object);
    if (event->flags & EVENT_OUTSIDE || object_has_only_misuse(replay->trace, &tracked->object)) {
        replay_misuse(replay, access, tracked, event);
        return;
    }
    if (!fit_to_object(tracked, event)) {
        replay_record(replay, SIZE_MAX);
        return;
    }
    event->object = &tracked->object;
    const bool emitted = replay->record_copy != NULL && replay->record_copy->emitted;
    const bool late = event->kind != EVENT_READ && event->via != ACCESS_VIA_CPU &&
                      (access->flags & ACCESS_INFERRED || pending_writes_saw_change(replay, tracked));
    const bool old_is_stale = late || emitted || access->flags & ACCESS_OLD_UNKNOWN;
    if (event->flags & EVENT_LATE) {
        check_late_read(replay, tracked, event);
    } else if (!old_is_stale) {
        replay_reconcile(replay, &(struct observed_bytes){tracked, event->offset, event->kept, event->before});
    }
    if (emitted || access->flags & ACCESS_HIDDEN) {
        replay_write_without_event(replay, tracked, event);
        return;
    }
    event->stack = stacks_get(&replay->catalog.stacks, access->timed.stack);
    if (old_is_stale && event->kind != EVENT_READ) {
        replay_late_write(replay, event);
        return;
    }
    if (event->kind != EVENT_READ) {
        store(replay, shadow_to_change(replay, replay->record.space, tracked), event);
    }
    publish(replay, tracked, shadows_find(&replay->shadows, replay->record.space, tracked), event);
}

/* A short cut for most of what plain_accesses.c leaves, such as vectors. Returns the object's shadow if it is cached
 * and holds the bytes that the instruction found; else NULL. */
static inline struct shadow *matching_cached_shadow(struct replay *replay, const struct access_record *access,
                                                    const struct event *event)
{
    const struct shadow_slot *slot = shadows_recent(&replay->shadows, replay->record.space, access->object);
    if (slot == NULL || (!slot->owned && event->kind != EVENT_READ) || event->via != ACCESS_VIA_CPU ||
        access->flags >= ACCESS_HIDDEN || event->kept == 0) {
        return NULL;
    }
    struct shadow *shadow = slot->shadow;
    return event->offset + event->size <= shadow->size && shadow->unknown == NULL &&
                   bytes_equal(shadow->bytes + event->offset, event->before, event->kept)
               ? shadow
               : NULL;
}

void replay_access(struct replay *replay)
{
    const struct access_record *access = (const void *)replay->record.timed;
    struct event event;
    if (!decode(&replay->record, &event)) {
        replay_record(replay, SIZE_MAX);
        return;
    }
    event.thread = replay->thread;
    struct shadow *shadow = matching_cached_shadow(replay, access, &event);
    if (shadow == NULL) {
        if (replay->file.header.config.options & OPTION_NO_VALUES) {
            event.kept = 0;
            event.before = event.after = event.loaded = NULL;
        }
        replay_any_access(replay, access, &event);
        return;
    }
    bytes_copy(shadow->bytes + event.offset, event.after, event.kept);
    event.object = &shadow->tracked->object;
    event.stack = stacks_get(&replay->catalog.stacks, access->timed.stack);
    publish(replay, shadow->tracked, shadow, &event);
}
