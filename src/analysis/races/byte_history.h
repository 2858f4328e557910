/*
 * For each watched byte, the accesses that a later one could race with.
 *
 * A line of 64 bytes has a list for each of plain reads, plain stores, atomic reads and atomic stores, so that an
 * access looks only at those that it conflicts with. An entry stands for one instruction's accesses in one epoch of a
 * thread, with a bit for each byte. A short list keeps all its entries, so that every pair of source lines is found. A
 * long one drops those that a later access stands in for.
 */
#ifndef ICHNAEA_ANALYSIS_RACES_BYTE_HISTORY_H
#define ICHNAEA_ANALYSIS_RACES_BYTE_HISTORY_H

#include "analysis/races/table.h"

/* What other accesses have shown some bytes to be. */
enum byte_mark {
    MARK_LOCKED = 1U << 0,   /* a locked instruction has touched them */
    MARK_SWAPPED = 1U << 1,  /* one that may take a lock */
    MARK_INTERNAL = 1U << 2, /* they may be part of a lock of libc's */
};

struct byte_history;

struct byte_history *byte_history_create(const struct trace *trace, struct race_table *table);
void byte_history_destroy(struct byte_history *history);

/* Sets of enum byte_mark, for the start of an access. Marking returns whether any mark was new. */
unsigned byte_history_marks(struct byte_history *history, const struct event *access);
bool byte_history_mark(struct byte_history *history, const struct event *access, unsigned marks);
/* For an access with TRAIT_INTERNAL. */
void byte_history_mark_lock(struct byte_history *history, const struct event *access);

/* Whether an access with those traits counts as atomic, on bytes with those marks. */
static inline bool counts_as_atomic(unsigned traits, unsigned marks)
{
    return traits & TRAIT_ATOMIC ||
           (traits & TRAIT_WORD && (marks & MARK_SWAPPED || (marks & MARK_LOCKED && !(traits & TRAIT_LOOKS_PLAIN))));
}

/* Whether two accesses of different threads to the same bytes of the object must be ordered. */
bool traits_conflict(unsigned first, unsigned second, unsigned marks, const struct object *object);

/* Adds to the table each conflict with an access that the actor does not follow, and then keeps the access. */
void byte_history_add(struct byte_history *history, const struct event *access, struct byte_range bytes,
                      unsigned traits, const struct actor *actor, struct moment moment);

/* Takes an EVENT_UNWATCH. With an actor, a free counts as a store to the whole block. */
void byte_history_end(struct byte_history *history, const struct event *unwatch, const struct actor *actor);
/* Drops the copies that a process had. */
void byte_history_end_process(struct byte_history *history, uint32_t pid);
/* From now on, no access before this event races with any. */
void byte_history_restart(struct byte_history *history, uint64_t seq);

#endif
