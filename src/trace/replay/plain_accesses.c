/* The fast path. It does for plain accesses what accesses.c and replay_emit do, straight from the merge's runs. */
#include "base/packing.h"
#include "trace/replay/replay_state.h"

enum {
    MOST_GATHERED = 256,
    /* A whole word is read for each value, so this much must be readable at a record. */
    READ_SIZE = sizeof(struct access_record) + 2 * sizeof(uint64_t),
    PLAIN_FLAGS = ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC,
};

/* An access record. It may lie in the program's mapping, so each word is read once. */
struct record_words {
    uint64_t head_and_stack;
    uint64_t time;
    uint32_t object;
    uint32_t length;
    uint32_t offset;
    uint32_t flags_and_via;
};

_Static_assert(sizeof(struct record_words) == sizeof(struct access_record), "they are the same bytes");

/* False unless such records are plain. Only a stack that some event has had is used, so that rows keep their order. */
static __attribute__((noinline)) bool learn_site(struct replay *replay, struct site_memo *memo, uint64_t head_and_stack,
                                                 uint64_t form)
{
    const uint32_t length = (uint32_t)(form >> 32);
    const uint16_t flags = (uint16_t)form;
    const uint32_t stored = flags & ACCESS_WRITE ? length : 0;
    if (length == 0 || length > sizeof(uint64_t) || (flags & ~PLAIN_FLAGS) != 0 ||
        (uint16_t)(form >> 16) != ACCESS_VIA_CPU ||
        (uint32_t)head_and_stack !=
            RECORD_HEAD(RECORD_ACCESS, RECORD_ALIGN(sizeof(struct access_record) + length + stored))) {
        return false;
    }
    const struct stack *stack = id_map_get(&replay->catalog.stacks.by_id, head_and_stack >> 32);
    if (stack == NULL) {
        return false;
    }
    *memo = (struct site_memo){.head_and_stack = head_and_stack,
                               .form = form,
                               .mask = UINT64_MAX >> (64 - 8 * length),
                               .site = {.stack = stack->index,
                                        .flags = flags & ACCESS_ATOMIC ? EVENT_ATOMIC : 0,
                                        .kind = stored == 0           ? EVENT_READ
                                                : flags & ACCESS_READ ? EVENT_UPDATE
                                                                      : EVENT_WRITE,
                                        .size = (uint8_t)length}};
    return true;
}

static __attribute__((noinline)) const struct shadow_slot *find_slot(struct replay *replay, uint32_t space, uint32_t id)
{
    struct tracked_object *tracked = id_map_get(&replay->objects, id);
    return tracked != NULL && shadows_find(&replay->shadows, space, tracked) != NULL
               ? shadows_recent(&replay->shadows, space, id)
               : NULL;
}

/* Whether the object's type gives the event adjacent bytes, or a pointer that has yet to be named. */
static inline bool needs_type(struct replay *replay, const struct object *object, const struct plain_access *access,
                              uint64_t ticks)
{
    const uint32_t size = access->site.size;
    if (adjacent_bytes_may_exist(object, access->offset, size)) {
        const struct adjacent_memo *reach = adjacent_bytes_measure(&replay->adjacent, object, access->offset, size);
        if ((reach->lead_size | reach->trail_size) != 0) {
            return true;
        }
    }
    const uint32_t space = replay->thread->space;
    return size == sizeof(uint64_t) && object->class->type->has_pointers &&
           (pointer_names_want(&replay->pointers, space, ticks, access->after) ||
            pointer_names_want(&replay->pointers, space, ticks, access->before));
}

/* Returns the record's size, or 0 if it is not plain. It fills in `access`, but for its thread and time. */
static inline size_t take_access(struct replay *replay, const uint8_t *at, uint32_t space, struct plain_access *access)
{
    struct record_words record;
    memcpy(&record, at, sizeof record);
    const uint64_t form = (uint64_t)record.length << 32 | record.flags_and_via;
    struct site_memo *memo = &replay->sites[((record.head_and_stack >> 32) ^ (form << 10)) % SITE_MEMO_SLOTS];
    if (G_UNLIKELY(memo->head_and_stack != record.head_and_stack || memo->form != form) &&
        !learn_site(replay, memo, record.head_and_stack, form)) {
        return 0;
    }
    const struct shadow_slot *slot = shadows_recent(&replay->shadows, space, record.object);
    if (G_UNLIKELY(slot == NULL) && (slot = find_slot(replay, space, record.object)) == NULL) {
        return 0;
    }
    const struct shadow *shadow = slot->shadow;
    const bool stores = record.flags_and_via & ACCESS_WRITE;
    const unsigned lead = record.offset % sizeof(uint64_t);
    if (G_UNLIKELY((uint64_t)record.offset + record.length > shadow->size || lead + record.length > sizeof(uint64_t) ||
                   shadow->unknown != NULL || stores > slot->owned)) {
        return 0;
    }
    uint64_t *word = (uint64_t *)(void *)(shadow->bytes + record.offset - lead);
    struct object *object = &shadow->tracked->object;
    const uint64_t before = load_small(at + sizeof record, sizeof(uint64_t)) & memo->mask;
    const uint64_t after = load_small(at + sizeof record + stores * record.length, sizeof(uint64_t)) & memo->mask;
    access->before = before;
    access->after = after;
    access->object = object->index;
    access->offset = record.offset;
    access->site = memo->site;
    if (G_UNLIKELY((*word >> 8 * lead & memo->mask) != before) ||
        (object->class->type != NULL && needs_type(replay, object, access, record.time))) {
        return 0;
    }
    *word ^= (before ^ after) << 8 * lead;
    count_access(object, memo->site.kind);
    replay->trace->summary.events_by_kind[memo->site.kind]++;
    return RECORD_SIZE((uint32_t)record.head_and_stack);
}

/* Takes plain accesses from the run for as long as they come next, and returns the end of what it has filled in. */
static struct plain_access *take_run(struct replay *replay, struct run *run, struct plain_access *access,
                                     const struct plain_access *end)
{
    const struct trace_clock clock = replay->clock;
    const uint64_t before = MIN(replay->merge.current_before, clock.from_ticks + clock.span_ticks);
    const uint64_t span = before - MIN(before, clock.from_ticks);
    const uint32_t space = run->chunk->space;
    const uint32_t thread = replay->thread->index;
    const uint64_t goroutine = replay_goroutine(replay, replay->thread);
    const uint8_t *at = run->at;
    const uint8_t *last = run->end - READ_SIZE;
    uint64_t time_ns = replay->time_ns;
    for (; access < end && at <= last; access++) {
        __builtin_prefetch(at + 1024);
        const uint64_t ticks =
            load_small(at + offsetof(struct timed_record, time), sizeof(uint64_t)) - clock.from_ticks;
        const size_t size = ticks < span ? take_access(replay, at, space, access) : 0;
        if (size == 0) {
            break;
        }
        at += size;
        access->thread = thread;
        access->goroutine = goroutine;
        access->time_ns = time_ns = MAX(time_ns, clock.from_ns + trace_clock_span_ns(&clock, ticks));
    }
    replay->time_ns = time_ns;
    merge_skip_to(run, at);
    return access;
}

static void note_last_access(struct replay *replay, const struct plain_access *access)
{
    const struct object *object = replay->trace->objects->pdata[access->object];
    replay->live_reads[access->thread % G_N_ELEMENTS(replay->live_reads)] =
        (struct live_read){access->site.kind == EVENT_READ ? replay->trace->stacks->pdata[access->site.stack] : NULL,
                           object->address + access->offset};
}

static size_t gather(struct replay *replay, struct plain_access *accesses, size_t most)
{
    struct plain_access *next = accesses;
    for (struct run *run; next < accesses + most && (run = merge_run(&replay->merge)) != NULL;) {
        const struct chunk_view *chunk = run->chunk;
        if (RECORD_TYPE(*run->at) != RECORD_ACCESS || chunk->kind != CHUNK_EVENTS || run->end - run->at < READ_SIZE) {
            break;
        }
        replay_enter_thread(replay, chunk->space, chunk->pid, chunk->tid);
        if (replay->lock_holders->len != 0 && replay_locks_of(replay, replay->thread) != NULL) {
            break;
        }
        const struct plain_access *first = next;
        next = take_run(replay, run, next, accesses + most);
        if (next == first) {
            break;
        }
        note_last_access(replay, next - 1);
    }
    return (size_t)(next - accesses);
}

uint64_t replay_plain_accesses(struct replay *replay, uint64_t most)
{
    if (replay->plain_sink == NULL || !replay->keeps_contents || replay->lookahead.length != 0 ||
        replay->held_signal_count != 0) {
        return 0;
    }
    struct plain_access accesses[MOST_GATHERED];
    uint64_t done = 0;
    for (size_t count = MOST_GATHERED; count == MOST_GATHERED; done += count) {
        count = gather(replay, accesses, MIN(most - done, MOST_GATHERED));
        replay->seq += count;
        if (count != 0) {
            replay->plain_sink(replay->sink_context, accesses, count);
        }
    }
    return done;
}
