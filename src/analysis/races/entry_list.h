/* One of the lists that byte_history.h keeps for a line. */
#ifndef ICHNAEA_ANALYSIS_RACES_ENTRY_LIST_H
#define ICHNAEA_ANALYSIS_RACES_ENTRY_LIST_H

#include "analysis/races/order.h"

#define SHORT_LIST 16U
#define ENTRY_HINTS (1U << 16)

struct entry {
    uint64_t mask;
    uint64_t seq; /* of the first access that it stands for */
    struct moment moment;
    uint32_t stack;
    uint32_t traits;
};

/* It is one block of memory. */
struct entry_list {
    uint32_t count;
    uint32_t room;
    struct entry entries[];
};

/* Where an instruction's entry was last found, so that a thousand threads can read one line. Starts zeroed. */
struct entry_hints {
    uint32_t positions[ENTRY_HINTS];
};

/* `*list` may be NULL. Entries up to the seq `horizon` count no longer. */
void entry_list_add(struct entry_list **list, struct entry_hints *hints, const struct entry *entry,
                    const struct actor *actor, uint64_t horizon);
void entry_list_clear(struct entry_list *list, uint64_t mask);

#endif
