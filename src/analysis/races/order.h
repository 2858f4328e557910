/* Happens-before: what the recorded synchronisation puts before each thread's present. */
#ifndef ICHNAEA_ANALYSIS_RACES_ORDER_H
#define ICHNAEA_ANALYSIS_RACES_ORDER_H

#include "analysis/races/clocks.h"
#include "trace/model/trace.h"

/* When in its thread an access was made. */
struct moment {
    uint32_t slot;
    int32_t epoch;
};

/* A slot of the clocks, and the thread that has it. A later thread takes it over only if it starts after every access
 * that was made in it. */
struct actor {
    struct clock *known;
    struct moment now;
    int32_t first_epoch;   /* of this thread */
    int32_t learned_epoch; /* in which its clock last changed */
    int32_t access_epoch;  /* of the slot's last access; the caller keeps it up */
    uint32_t space;
    uint32_t pid;
    uint32_t tid;
    uint64_t end_number;    /* in the order of threads' ends; 0 while it lives */
    uint64_t barrier_round; /* in which it arrived */
};

struct order;

struct order *order_create(const struct trace *trace);
void order_destroy(struct order *order);

/* Takes every EVENT_SYNC, in order. */
void order_add(struct order *order, const struct event *event);

struct actor *order_actor(struct order *order, const struct thread *thread);

/* For an atomic access to watched memory. */
void order_acquire(struct order *order, struct actor *actor, const struct event *access);
void order_release(struct order *order, struct actor *actor, const struct event *access);

static inline bool actor_follows(const struct actor *actor, struct moment moment)
{
    return moment.slot == actor->now.slot || moment.epoch <= clock_epoch(actor->known, moment.slot);
}

/* Whether some order was assumed in order to bound memory, which can hide a race. */
bool order_is_approximate(const struct order *order);

#endif
