/* Naming the pointer values that lead into a module, while its symbols are still at hand. */
#ifndef ICHNAEA_TRACE_REPLAY_POINTER_NAMES_H
#define ICHNAEA_TRACE_REPLAY_POINTER_NAMES_H

#include "trace/replay/modules.h"

#define POINTER_MEMO_SLOTS 1024U
#define LOWEST_POINTER UINT64_C(0x10000)
#define POINTER_LIMIT (UINT64_C(1) << 47)

static inline size_t pointer_memo_index(uint64_t value)
{
    return (value >> 3 ^ value >> 13) % POINTER_MEMO_SLOTS;
}

struct pointer_names {
    struct modules *modules;
    uint64_t memo_until; /* the memo is valid until this time, when a searched space maps a module */
    uint32_t epoch;      /* changes whenever the memo is emptied */
    uint64_t memo[POINTER_MEMO_SLOTS];
    uint64_t gap_start; /* as an address_key: a range without modules, such as a heap. It is part of the memo */
    uint64_t gap_size;
    struct id_map named; /* by address and image: the mapping that gave the name */
};

struct pointer_use {
    uint32_t space;
    uint64_t ticks;
    uint64_t seq;
};

void pointer_names_deinit(struct pointer_names *names);

/* Whether pointer_names_note has anything to do. */
static inline bool pointer_names_want(const struct pointer_names *names, uint32_t space, uint64_t ticks, uint64_t value)
{
    const uint64_t key = address_key(space, value);
    return value - LOWEST_POINTER < POINTER_LIMIT - LOWEST_POINTER &&
           (ticks >= names->memo_until ||
            (key - names->gap_start >= names->gap_size && names->memo[pointer_memo_index(value)] != key));
}

/* The module that the value leads into, or NULL. */
const struct mapping_meta *pointer_names_mapping(struct pointer_names *names, const struct pointer_use *use,
                                                 uint64_t value);

void pointer_names_note(struct pointer_names *names, const struct pointer_use *use, uint64_t value);

#endif
