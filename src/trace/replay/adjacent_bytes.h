/* Finding the rest of the scalars that an access covers only in part, from the object's shadow. */
#ifndef ICHNAEA_TRACE_REPLAY_ADJACENT_BYTES_H
#define ICHNAEA_TRACE_REPLAY_ADJACENT_BYTES_H

#include "trace/model/event.h"
#include "trace/replay/shadows.h"

#define ADJACENT_MEMO_SLOTS 4096U

struct adjacent_memo {
    const struct object_class *class;
    uint32_t offset;
    uint32_t size;
    uint8_t lead_size;
    uint8_t trail_size;
};

struct adjacent_finder {
    struct adjacent_bytes found;
    struct adjacent_memo memo[ADJACENT_MEMO_SLOTS];
};

const struct adjacent_bytes *adjacent_bytes_search(struct adjacent_finder *finder, const struct shadow *shadow,
                                                   const struct event *access);

/* NULL if the access splits no scalar, or the shadow lacks the bytes. Valid until the next call. */
static inline const struct adjacent_bytes *adjacent_bytes_find(struct adjacent_finder *finder,
                                                               const struct shadow *shadow, const struct event *access)
{
    const struct type *type = access->object->class->type;
    const bool in_words = (access->offset | access->size) % sizeof(uint64_t) == 0;
    return type == NULL || (in_words && !type->has_wide_integers) || access->size == access->object->size ||
                   shadow == NULL
               ? NULL
               : adjacent_bytes_search(finder, shadow, access);
}

#endif
