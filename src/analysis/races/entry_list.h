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

/* It is one block of memory. A thousand threads' reads of a constant must not slow down the stores beside it, so a long
 * list sets aside the entries whose bytes nobody has asked about. */
struct entry_list {
    uint32_t count;
    uint32_t room;
    uint32_t aside; /* that many come first */
    uint64_t asked;
    struct entry entries[];
};

/* Where an instruction's entry was last found, so that a thousand threads can read one line. Starts zeroed. */
struct entry_hints {
    uint32_t positions[ENTRY_HINTS];
};

/* `*list` may be NULL. Entries up to the seq `horizon` count no longer. */
void entry_list_add(struct entry_list **list, struct entry_hints *hints, const struct entry *entry,
                    const struct actor *actor, uint64_t horizon);

void entry_list_set_aside(struct entry_list *list, uint64_t mask);

/* The position from which entries may have some of those bytes. */
static inline uint32_t entry_list_start(struct entry_list *list, uint64_t mask)
{
    if (list->count <= SHORT_LIST && list->aside == 0) {
        return 0;
    }
    entry_list_set_aside(list, mask);
    return list->aside;
}

/* Takes those bytes from the entries that are not set aside. */
void entry_list_clear(struct entry_list *list, uint64_t mask);

#endif
