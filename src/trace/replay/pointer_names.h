/* Naming the pointer values that lead into a module, while its symbols are still at hand. */
#ifndef ICHNAEA_TRACE_REPLAY_POINTER_NAMES_H
#define ICHNAEA_TRACE_REPLAY_POINTER_NAMES_H

#include "trace/replay/modules.h"

#define POINTER_MEMO_SLOTS 1024U

struct pointer_names {
    struct modules *modules;
    uint64_t memo_until; /* the memo is valid until this time, when a searched space maps a module */
    uint64_t memo[POINTER_MEMO_SLOTS];
    struct id_map named; /* by address and image: the mapping that gave the name */
};

struct pointer_use {
    uint32_t space;
    uint64_t ticks;
    uint64_t seq;
};

void pointer_names_deinit(struct pointer_names *names);

void pointer_names_note(struct pointer_names *names, const struct pointer_use *use, uint64_t value);

#endif
