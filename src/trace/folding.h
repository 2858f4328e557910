/* Several accesses that make one line. */
#ifndef ICHNAEA_TRACE_FOLDING_H
#define ICHNAEA_TRACE_FOLDING_H

#include "trace/event.h"

struct fold {
    struct event event; /* stands for all of them, and has its values in the strings */
    GString *before;
    GString *after;
    GString *covered; /* a byte for each byte, once there are several pieces */
    struct margins margins;
    uint32_t first_offset;
    uint32_t step_size; /* of each access, once there are several steps; else 0 */
    uint64_t count;
};

void fold_init(struct fold *fold);
void fold_deinit(struct fold *fold);

/* Whether events like this one can be folded. */
bool fold_accepts(const struct event *event);
void fold_start(struct fold *fold, const struct event *event);

/* Takes in a further piece of the same call of a memory or string routine. False if it is none. */
bool fold_add_piece(struct fold *fold, const struct event *event);
/* Whether the pieces left bytes between them untouched, so that the values are not all real. */
bool fold_has_gaps(const struct fold *fold);
/* Takes in a read of the same value, or a store that goes on from the last, by the same stack. False if it is none. */
bool fold_add_repeat(struct fold *fold, const struct event *event);

/* Takes in the next step of a loop that walks upwards through one field or array. False if it is none. */
bool fold_add_step(struct fold *fold, const struct event *event);

/* Whether both were made by one call of a memory or string routine, as far as stacks can tell. */
bool events_share_routine_call(const struct event *a, const struct event *b);

#endif
