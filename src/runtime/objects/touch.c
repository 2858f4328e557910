#include "runtime/objects/touch.h"

#include "runtime/base/control_signal.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/program_memory.h"
#include "runtime/objects/access_records.h"
#include "runtime/objects/object_records.h"
#include "runtime/objects/observers.h"

#include <string.h>

_Static_assert((int)SPAN_READ == ACCESS_READ && (int)SPAN_WRITE == ACCESS_WRITE && (int)SPAN_ATOMIC == ACCESS_ATOMIC,
               "a span's use is an access's flags");

struct followup {
    uint32_t object;
    uint32_t id;
    unsigned use; /* 0 to restate the object */
};

static void *extend(struct buffer *buffer, size_t size)
{
    void *added = buffer_extend(buffer, size);
    if (added == NULL) {
        report(GAP_DISARMED, "Ichnaea ran out of memory, and missed some accesses.");
    }
    return added;
}

void touch_add(struct thread *thread, uintptr_t start, size_t size, unsigned use)
{
    if (size == 0) {
        return;
    }
    if (unlikely(thread->lifetimes.frame_bindings.size != 0 || thread->returns.landing_at != 0) &&
        index_may_overlap(start, size)) {
        object_hooks.touching_frames(thread, start, size);
    }
    struct buffer *spans = &thread->touch.spans;
    struct span *span = extend(spans, sizeof *span);
    if (span != NULL) {
        *span = (struct span){start, range_end(start, size) - start, use};
    }
}

void touch_lock(struct thread *thread)
{
    const struct span *spans = (const struct span *)thread->touch.spans.bytes;
    struct line_set set = {0};
    for (size_t i = 0; i < thread->touch.spans.size / sizeof *spans; i++) {
        if (spans[i].size != 0) {
            const struct range range = margins_surroundings(spans[i].start, spans[i].size, spans[i].use);
            line_set_add(&set, range.start, range.end - range.start);
        }
    }
    lines_lock(thread, set);
}

struct piece_search {
    const struct span *span;
    piece_visitor *visit;
    void *context;
    uint32_t meant; /* the block that the span is a write outside of, or 0 */
};

struct start_search {
    const struct object *freed;
    bool is_in_other_block;
};

static void note_start(void *context, uint32_t index)
{
    struct start_search *search = context;
    const struct object *object = object_at(index);
    search->is_in_other_block |= object_is_in_fair_use(object) && object_end(object) <= search->freed->address;
}

/* An access that runs from a live block on into a freed one is an overrun of the first, and no use of the second. */
static bool comes_from_other_block(const struct piece_search *search, const struct object *freed)
{
    struct start_search start = {freed, search->meant != 0 && object_at(search->meant) != freed};
    if (search->span->start < freed->address) {
        index_visit(search->span->start, 1, note_start, &start);
    }
    return start.is_in_other_block;
}

static void visit_overlap(void *context, uint32_t index)
{
    const struct piece_search *search = context;
    const struct span *span = search->span;
    const struct object *object = object_at(index);
    const struct range range = {max_u64(span->start, object->address),
                                min_u64(span->start + span->size, object->address + object_stated_size(object))};
    if (likely(!object_is_quiet(object)) ||
        (!object_is_in_fair_use(object) && range.start < range.end && !comes_from_other_block(search, object))) {
        search->visit(search->context, index, range);
    }
}

void touch_visit(struct thread *thread, const struct span *span, piece_visitor *visit, void *context)
{
    const bool may_be_outside = margins_may_be_hit(span->start, span->size, span->use);
    struct piece_search search = {span, visit, context,
                                  may_be_outside ? margins.meant_block(thread, span->start, span->size) : 0};
    struct range outside[2] = {0};
    if (search.meant != 0) {
        margins_split(object_at(search.meant), span->start, span->size, outside);
    }
    if (outside[0].start < outside[0].end) {
        visit(context, search.meant, outside[0]);
    }
    index_visit(span->start, span->size, visit_overlap, &search);
    if (outside[1].start < outside[1].end) {
        visit(context, search.meant, outside[1]);
    }
}

struct gathering {
    struct thread *thread;
    const struct span *span;
    size_t limit;
};

/* The index lists lines in order, but the objects in a line newest first. */
static void keep_in_address_order(struct piece *first, struct piece *last)
{
    const struct piece added = *last;
    for (; last != first && last[-1].span == added.span && last[-1].start > added.start; last--) {
        last[0] = last[-1];
    }
    *last = added;
}

static void add_piece(void *context, uint32_t index, struct range range)
{
    const struct gathering *gathering = context;
    struct touch_state *touch = &gathering->thread->touch;
    const struct span *span = gathering->span;
    const struct object *object = object_at(index);
    const uintptr_t start = range.start;
    const uint32_t size = (uint32_t)(range.end - start);
    const size_t wanted = min_u64(size, gathering->limit);
    const size_t offset = touch->contents.size;

    uint8_t *old = extend(&touch->contents, wanted);
    struct piece *piece = old != NULL ? extend(&touch->pieces, sizeof *piece) : NULL;
    if (piece != NULL) {
        *piece = (struct piece){index,
                                object->id,
                                start,
                                size,
                                (uint32_t)program_read(old, start, wanted),
                                span->use,
                                (uint32_t)(span - (const struct span *)touch->spans.bytes),
                                offset};
        keep_in_address_order((struct piece *)touch->pieces.bytes, piece);
    }
}

size_t touch_gather(struct thread *thread, size_t limit)
{
    const size_t count = thread->touch.spans.size / sizeof(struct span);
    struct span *spans = (struct span *)thread->touch.spans.bytes;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        spans[i].size = touch_may_matter(spans[i].start, spans[i].size, spans[i].use) ? spans[i].size : 0;
        total |= spans[i].size;
    }
    if (total == 0) {
        return 0;
    }
    touch_lock(thread);
    for (size_t i = 0; i < count; i++) {
        if (spans[i].size != 0) {
            touch_visit(thread, &spans[i], add_piece, &(struct gathering){thread, &spans[i], limit});
        }
    }
    if (touch_piece_count(thread) == 0) {
        lines_unlock(thread);
    }
    return touch_piece_count(thread);
}

static void add_followup(struct thread *thread, const struct piece *piece, unsigned use)
{
    struct followup *followup = extend(&thread->touch.followups, sizeof *followup);
    if (followup != NULL) {
        *followup = (struct followup){piece->object, piece->id, use};
        thread->touch.has_followups = true;
    }
}

/* Returns the bytes that the instruction loaded if another thread has changed them since, or else NULL. */
static const uint8_t *stale_input(const struct access *access, const uint8_t *loaded)
{
    return memcmp(loaded, access->old, access->kept) != 0 ? loaded : NULL;
}

void touch_log_piece(struct thread *thread, const struct piece *piece, const struct span *span,
                     const struct access *how)
{
    const struct object *object = object_at(piece->object);
    const uintptr_t start = max_u64(piece->start, span->start);
    const uintptr_t end = min_u64(piece->start + piece->size, range_end(span->start, span->size));
    if (start >= end || (object->state & OBJECT_IS_LIVE) == 0 || object->id != piece->id) {
        return;
    }
    const size_t skipped = start - piece->start;
    struct access access = *how;
    access.object = object;
    access.index = piece->object;
    access.start = start;
    access.size = (uint32_t)(end - start);
    access.kept = (uint32_t)min_u64(access.size, piece->kept - min_u64(piece->kept, skipped));
    access.flags |= (uint16_t)span->use | (thread->touch.is_held ? ACCESS_HELD : 0);
    access.old = thread->touch.contents.bytes + piece->old + skipped;
    access.loaded = how->loaded != NULL ? stale_input(&access, how->loaded + (start - span->start)) : NULL;
    if (access.kept == 0) {
        access.flags |= ACCESS_OLD_UNKNOWN;
        access.kept = access.size;
    }

    const struct chunk *chunk = thread->log.chunk;
    const bool logged =
        runtime_is_recording() && (object->state & (OBJECT_IS_HIDDEN | OBJECT_IS_FREED | OBJECT_IS_QUIET)) == 0;
    const bool undescribed = logged && record_needs_restating(thread, object);
    record_access(thread, &access);
    if (logged && runtime.trace->config.ring_size != 0 && !record_needs_restating(thread, object) &&
        (undescribed || thread->log.chunk != chunk)) {
        add_followup(thread, piece, 0);
    }
    const struct observer *observer = &object_hooks.observers[object->observer];
    if (observer->accessed != NULL ? observer->accessed(thread, &access) : observer->touched != NULL) {
        add_followup(thread, piece, span->use);
    }
}

void touch_log(struct thread *thread, const struct stack *stack)
{
    const struct access how = {.via = ACCESS_VIA_CPU, .stack = stack};
    for (size_t i = 0; i < touch_piece_count(thread); i++) {
        const struct piece *piece = touch_piece(thread, i);
        touch_log_piece(thread, piece, &(struct span){piece->start, piece->size, piece->use}, &how);
    }
}

void touch_follow_up(struct thread *thread)
{
    struct buffer *followups = &thread->touch.followups;
    runtime_lock();
    for (size_t i = 0; i < followups->size / sizeof(struct followup); i++) {
        const struct followup *followup = (const struct followup *)followups->bytes + i;
        const struct object *object = object_at(followup->object);
        if ((object->state & OBJECT_IS_LIVE) == 0 || object->id != followup->id) {
            continue;
        }
        if (followup->use == 0 && (object->state & OBJECT_IS_FREED) == 0) {
            lines_lock_range(thread, object->address, object->size);
            record_object(thread, object, STEP_RESTATE, 0, 0);
            lines_unlock(thread);
        } else if (followup->use != 0 && object_hooks.observers[object->observer].touched != NULL) {
            object_hooks.observers[object->observer].touched(thread, followup->object, followup->use);
        }
    }
    runtime_unlock();
    followups->size = 0;
    thread->touch.has_followups = false;
    if (thread->touch.at_break) {
        control_signal_send(thread);
    }
}
