#include "analysis/races/clocks.h"

#include <string.h>

enum { LANES = 4, BUDGET = 32 << 20, LEAST_QUEUED = 1 << 10 };

typedef int32_t epoch_vector __attribute__((vector_size(LANES * sizeof(int32_t)), may_alias));

void clocks_init(struct clocks *clocks)
{
    *clocks = (struct clocks){.queue = {.older = &clocks->queue, .newer = &clocks->queue}};
}

static inline void drop_part(struct clocks *clocks, struct clock_part *part)
{
    if (part != NULL && --part->references == 0) {
        clocks->bytes -= sizeof *part;
        g_free(part);
    }
}

static void drop_parts(struct clocks *clocks, struct clock *clock)
{
    for (uint32_t i = 0; i < clock->length; i++) {
        drop_part(clocks, clock->parts[i]);
    }
    clocks->bytes -= clock->length * sizeof(void *);
    g_clear_pointer(&clock->parts, g_free);
    clock->length = 0;
}

/* Neighbours in the queue share most of their parts, so this order is much quicker than a table's. */
void clocks_deinit(struct clocks *clocks)
{
    for (struct clock *clock = clocks->queue.newer; clock != &clocks->queue; clock = clock->newer) {
        drop_parts(clocks, clock);
    }
    drop_parts(clocks, &clocks->merged);
}

static void lengthen(struct clocks *clocks, struct clock *clock, uint32_t length)
{
    if (clock->length < length) {
        clock->parts = g_renew(struct clock_part *, clock->parts, length);
        memset(clock->parts + clock->length, 0, (length - clock->length) * sizeof(void *));
        clocks->bytes += (length - clock->length) * sizeof(void *);
        clock->length = length;
    }
}

/* Makes it a part that can be changed. */
static struct clock_part *own_part(struct clocks *clocks, struct clock_part **part)
{
    if (*part == NULL || (*part)->references > 1) {
        struct clock_part *copy = g_new(struct clock_part, 1);
        *copy = *part != NULL ? **part : (struct clock_part){0};
        copy->references = 1;
        clocks->bytes += sizeof *copy;
        drop_part(clocks, *part);
        *part = copy;
    }
    return *part;
}

static bool has_later(const struct clock_part *part, const struct clock_part *other)
{
    epoch_vector later = {0};
    for (size_t i = 0; i < PART_SLOTS / LANES; i++) {
        later |= ((const epoch_vector *)part->epochs)[i] > ((const epoch_vector *)other->epochs)[i];
    }
    return (later[0] | later[1] | later[2] | later[3]) != 0;
}

static void join_part(struct clocks *clocks, struct clock_part **ours, struct clock_part *theirs)
{
    if (*ours == NULL || !has_later(*ours, theirs)) {
        theirs->references++;
        drop_part(clocks, *ours);
        *ours = theirs;
    } else if (has_later(theirs, *ours)) {
        struct clock_part *sum = own_part(clocks, ours);
        for (size_t i = 0; i < PART_SLOTS; i++) {
            sum->epochs[i] = MAX(sum->epochs[i], theirs->epochs[i]);
        }
    }
}

static void join(struct clocks *clocks, struct clock *clock, const struct clock *other)
{
    lengthen(clocks, clock, other->length);
    for (uint32_t i = 0; i < other->length; i++) {
        if (other->parts[i] != NULL && other->parts[i] != clock->parts[i]) {
            join_part(clocks, &clock->parts[i], other->parts[i]);
        }
    }
}

static void join_stamp(struct clocks *clocks, struct clock *clock, const struct stamp *stamp)
{
    if (stamp->clock != NULL) {
        const bool is_merged = stamp->clock->parts == NULL;
        clocks->merged_uses += is_merged;
        join(clocks, clock, is_merged ? &clocks->merged : stamp->clock);
    }
    if (stamp->slot != NO_SLOT && clock_epoch(clock, stamp->slot) < stamp->epoch) {
        lengthen(clocks, clock, stamp->slot / PART_SLOTS + 1);
        own_part(clocks, &clock->parts[stamp->slot / PART_SLOTS])->epochs[stamp->slot % PART_SLOTS] = stamp->epoch;
    }
}

static void dequeue(struct clocks *clocks, struct clock *clock)
{
    if (clock->older != NULL) {
        clock->older->newer = clock->newer;
        clock->newer->older = clock->older;
        clock->older = clock->newer = NULL;
        clocks->queued--;
    }
}

/* No thread may hold the clock any longer. */
static void enqueue(struct clocks *clocks, struct clock *clock)
{
    while (clocks->bytes > BUDGET && clocks->queued > LEAST_QUEUED) {
        struct clock *oldest = clocks->queue.newer;
        dequeue(clocks, oldest);
        join(clocks, &clocks->merged, oldest);
        drop_parts(clocks, oldest);
    }
    clock->older = clocks->queue.older;
    clock->newer = &clocks->queue;
    clock->older->newer = clocks->queue.older = clock;
    clocks->queued++;
}

static void drop(struct clocks *clocks, struct clock *clock)
{
    if (clock != NULL && --clock->references == 0) {
        dequeue(clocks, clock);
        drop_parts(clocks, clock);
        g_free(clock);
    }
}

static struct clock *copy_of(struct clocks *clocks, const struct clock *clock)
{
    struct clock *copy = g_new(struct clock, 1);
    *copy = (struct clock){.references = 1};
    lengthen(clocks, copy, clock != NULL ? clock->length : 1);
    for (uint32_t i = 0; clock != NULL && i < clock->length; i++) {
        copy->parts[i] = clock->parts[i];
        if (copy->parts[i] != NULL) {
            copy->parts[i]->references++;
        }
    }
    return copy;
}

void clock_abandon(struct clocks *clocks, struct clock **clock)
{
    if (*clock != NULL && (*clock)->references > 1) {
        enqueue(clocks, *clock);
    }
    drop(clocks, g_steal_pointer(clock));
}

void clock_learn(struct clocks *clocks, struct clock **clock, const struct stamp *stamp)
{
    if (*clock == NULL || (*clock)->references > 1) {
        struct clock *copy = copy_of(clocks, *clock);
        clock_abandon(clocks, clock);
        *clock = copy;
    }
    join_stamp(clocks, *clock, stamp);
}

void clock_adopt(struct clocks *clocks, struct clock **clock, const struct stamp *stamp)
{
    struct clock *copy = copy_of(clocks, stamp->clock);
    clock_abandon(clocks, clock);
    join_stamp(clocks, copy, &(struct stamp){NULL, stamp->slot, stamp->epoch});
    *clock = copy;
}

void stamp_set(struct clocks *clocks, struct stamp *stamp, struct stamp value)
{
    if (value.clock != NULL) {
        value.clock->references++;
    }
    drop(clocks, stamp->clock);
    *stamp = value;
}

void stamp_add(struct clocks *clocks, struct stamp *stamp, const struct stamp *other)
{
    struct clock *sum = stamp->clock;
    if (stamp->slot == NO_SLOT && sum != NULL && sum->references == 1 && sum->parts != NULL) {
        dequeue(clocks, sum);
    } else {
        sum = copy_of(clocks, NULL);
        join_stamp(clocks, sum, stamp);
        drop(clocks, stamp->clock);
        *stamp = (struct stamp){.clock = sum, .slot = NO_SLOT};
    }
    join_stamp(clocks, sum, other);
    enqueue(clocks, sum);
}
