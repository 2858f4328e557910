#include "analysis/races/clocks.h"

#include <string.h>

enum { LANES = 4, QUEUE_BUDGET = 32 << 20 };

typedef int32_t epoch_vector __attribute__((vector_size(LANES * sizeof(int32_t)), may_alias));

void clocks_init(struct clocks *clocks)
{
    *clocks = (struct clocks){.queue = {.older = &clocks->queue, .newer = &clocks->queue}};
}

void clocks_deinit(struct clocks *clocks)
{
    g_free(clocks->merged.epochs);
}

static void lengthen(struct clock *clock, uint32_t least)
{
    const uint32_t length = (least + LANES - 1) / LANES * LANES;
    if (clock->length < length) {
        clock->epochs = g_renew(int32_t, clock->epochs, length);
        memset(clock->epochs + clock->length, 0, (length - clock->length) * sizeof *clock->epochs);
        clock->length = length;
    }
}

static void join(struct clock *clock, const struct clock *other)
{
    lengthen(clock, other->length);
    epoch_vector *ours = (epoch_vector *)clock->epochs;
    const epoch_vector *theirs = (const epoch_vector *)other->epochs;
    for (size_t i = 0, count = other->length / LANES; i < count; i++) {
        const epoch_vector is_later = theirs[i] > ours[i];
        ours[i] = (theirs[i] & is_later) | (ours[i] & ~is_later);
    }
}

static void join_stamp(struct clocks *clocks, struct clock *clock, const struct stamp *stamp)
{
    if (stamp->clock != NULL) {
        const bool is_merged = stamp->clock->epochs == NULL;
        clocks->merged_uses += is_merged;
        join(clock, is_merged ? &clocks->merged : stamp->clock);
    }
    if (stamp->slot != NO_SLOT) {
        lengthen(clock, stamp->slot + 1);
        clock->epochs[stamp->slot] = MAX(clock->epochs[stamp->slot], stamp->epoch);
    }
}

static void dequeue(struct clocks *clocks, struct clock *clock)
{
    if (clock->older != NULL) {
        clock->older->newer = clock->newer;
        clock->newer->older = clock->older;
        clock->older = clock->newer = NULL;
        clocks->queued_bytes -= clock->length * sizeof *clock->epochs;
    }
}

/* No thread may hold the clock any longer, and it must not change while it is queued. */
static void enqueue(struct clocks *clocks, struct clock *clock)
{
    while (clocks->queued_bytes > QUEUE_BUDGET) {
        struct clock *oldest = clocks->queue.newer;
        dequeue(clocks, oldest);
        join(&clocks->merged, oldest);
        g_clear_pointer(&oldest->epochs, g_free);
    }
    clock->older = clocks->queue.older;
    clock->newer = &clocks->queue;
    clock->older->newer = clocks->queue.older = clock;
    clocks->queued_bytes += clock->length * sizeof *clock->epochs;
}

static void drop(struct clocks *clocks, struct clock *clock)
{
    if (clock != NULL && --clock->references == 0) {
        dequeue(clocks, clock);
        g_free(clock->epochs);
        g_free(clock);
    }
}

static struct clock *copy_of(const struct clock *clock)
{
    struct clock *copy = g_new(struct clock, 1);
    *copy = (struct clock){.references = 1};
    if (clock != NULL) {
        copy->epochs = g_memdup2(clock->epochs, clock->length * sizeof *clock->epochs);
        copy->length = clock->length;
    }
    lengthen(copy, 1);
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
        struct clock *copy = copy_of(*clock);
        clock_abandon(clocks, clock);
        *clock = copy;
    }
    join_stamp(clocks, *clock, stamp);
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
    if (stamp->slot == NO_SLOT && sum != NULL && sum->references == 1 && sum->epochs != NULL) {
        dequeue(clocks, sum);
    } else {
        sum = copy_of(NULL);
        join_stamp(clocks, sum, stamp);
        drop(clocks, stamp->clock);
        *stamp = (struct stamp){.clock = sum, .slot = NO_SLOT};
    }
    join_stamp(clocks, sum, other);
    enqueue(clocks, sum);
}
