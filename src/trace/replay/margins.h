/* Finding the rest of the scalars that an access covers only in part, while replay still knows those bytes. */
#ifndef ICHNAEA_TRACE_REPLAY_MARGINS_H
#define ICHNAEA_TRACE_REPLAY_MARGINS_H

#include "trace/model/event.h"
#include "trace/replay/shadows.h"

#define MARGIN_MEMO_SLOTS 4096U

struct margin_memo {
    const struct object_class *class;
    uint32_t offset;
    uint32_t size;
    uint8_t lead_size;
    uint8_t trail_size;
};

struct margin_finder {
    struct margins found;
    struct margin_memo memo[MARGIN_MEMO_SLOTS];
};

const struct margins *margins_search(struct margin_finder *finder, const struct shadow *shadow,
                                     const struct event *access);

/* NULL if it has none, or the shadow lacks them. Valid until the next call. */
static inline const struct margins *margins_find(struct margin_finder *finder, const struct shadow *shadow,
                                                 const struct event *access)
{
    const struct type *type = access->object->class->type;
    const bool in_words = (access->offset | access->size) % sizeof(uint64_t) == 0;
    return type == NULL || (in_words && !type->has_wide_integers) || access->size == access->object->size ||
                   shadow == NULL
               ? NULL
               : margins_search(finder, shadow, access);
}

#endif
