/* Folding several accesses into one line of `log`, or into as few lines as can show every irregular value. */
#ifndef ICHNAEA_PRINT_FOLDING_H
#define ICHNAEA_PRINT_FOLDING_H

#include "trace/model/event.h"

struct fold {
    struct event event; /* stands for all the accesses; its values are in `before` and `after` */
    GString *before;
    GString *after;
    GString *covered; /* a flag for each byte that a piece covers, once there are several pieces */
    GArray *parts;    /* the pieces or steps after the first */
    struct adjacent_bytes adjacent;
    uint32_t first_offset;
    uint32_t step_size; /* of each access, once there are several steps; else 0 */
    __int128 stride;    /* what each of several repeated stores adds, unless they store one value */
    bool is_signed;     /* of the integer that has that stride */
    uint64_t count;
};

/* `line` stands for `count` of the fold's accesses. */
typedef void fold_line_visitor(const struct fold *fold, const struct event *line, uint64_t count, void *context);

void fold_init(struct fold *fold);
void fold_deinit(struct fold *fold);

/* Whether events like this one can be folded. */
bool fold_accepts(const struct event *event);
void fold_start(struct fold *fold, const struct event *event);

/* Adds a further piece of the same call of a memory or string routine. False if the event is not one. */
bool fold_add_piece(struct fold *fold, const struct event *event);
/* Adds an access by the same stack that repeats the last value, or keeps to the stride. False if it does neither. */
bool fold_add_repeat(struct fold *fold, const struct event *event);

/* Adds the next step of a loop that walks upwards through one field or array. False if the event is not that step. */
bool fold_add_step(struct fold *fold, const struct event *event);

/* Visits its lines in the order of their first events. There are several if its pieces have gaps between them, or if
 * its steps have more irregular values than one line shows. */
void fold_visit_lines(const struct fold *fold, fold_line_visitor *visit, void *context);

/* Whether both were made by one call of a memory or string routine, as far as stacks can tell. */
bool events_share_routine_call(const struct event *a, const struct event *b);

#endif
