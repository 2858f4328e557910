/* Sets of held locks by name, in a number that does not grow with the locks that come and go. */
#ifndef ICHNAEA_ANALYSIS_RACES_LOCK_LABELS_H
#define ICHNAEA_ANALYSIS_RACES_LOCK_LABELS_H

#include "trace/model/event.h"

/* Equal texts are one pointer. */
struct lock_label {
    const char *text; /* it may stand for a family of locks: "table[*].lock" */
    bool is_shared;   /* it is held only for reading */
};

/* A lock of a family may have two labels. Equal sets are one struct. */
struct label_set {
    uint32_t count;
    struct lock_label labels[];
};

struct lock_labels;

struct lock_labels *lock_labels_create(void);
void lock_labels_destroy(struct lock_labels *labels);

/* `held` may be NULL. */
const struct label_set *lock_labels_of(struct lock_labels *labels, const struct held_locks *held);

#endif
