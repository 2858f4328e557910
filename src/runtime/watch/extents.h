/* Reads the bounds of an array from the program's memory, and finds the elements that a plan_extent chooses. */
#ifndef ICHNAEA_RUNTIME_WATCH_EXTENTS_H
#define ICHNAEA_RUNTIME_WATCH_EXTENTS_H

#include "format/plan_extent.h"

enum selection_kind {
    SELECTION_NONE,
    SELECTION_ELEMENT,
    SELECTION_RUN,       /* elements that follow one another */
    SELECTION_EACH,      /* elements that are objects of their own */
    SELECTION_SCATTERED, /* elements that were to be one object, but have gaps between them */
    SELECTION_UNSETTLED, /* all of a heap block, which the bounds do not fit yet */
    SELECTION_UNKNOWN,   /* the pointer is no heap block's, and nothing else gives a length */
};

/* Words that lie beside the pointer, and words that lie behind another pointer. */
#define EXTENT_SOURCES 2U

struct selection {
    enum selection_kind kind;
    int64_t offset;      /* of the lowest byte, from the pointer's value */
    uint64_t size;       /* from there to the end of the highest element */
    uint64_t array_size; /* of all elements, chosen or not; 0 if the bounds are of no use */
    /* For each dimension, the indices that were chosen and the distance between them. */
    int64_t first[EXTENT_MAX_RANK];
    int64_t last[EXTENT_MAX_RANK];
    int64_t stride[EXTENT_MAX_RANK];
    unsigned each_dimension;
    /* The memory that all this was read from. A store there may change it. */
    struct {
        uintptr_t start;
        uintptr_t end;
    } sources[EXTENT_SOURCES];
};

void selection_add_source(struct selection *selection, unsigned source, uintptr_t address, size_t size);

/* What extent_select keeps from one reading of an array to the next. It starts as zeros. */
struct extent_history {
    uintptr_t pointer;
    uintptr_t end;
    bool was_block;       /* that pointer was the start of a heap block */
    bool end_moved_alone; /* in the latest change */
    bool may_fall_short;  /* the caller has seen an unsettled array in use, so EXTENT_IS_BLOCK does not hold */
    /* Under EXTENT_POINTER_LAST: */
    uintptr_t bounds_stored_at; /* the instruction whose bounds await their pointer, or 0 */
    bool awaits_bounds;         /* the pointer has come first */
};

/* New bounds on the old array could take in others' memory. So under EXTENT_POINTER_LAST, stores of the pointer and of
 * the bounds are paired, and bounds that come first wait for their pointer: this is then false. If they only shorten
 * the array, none comes, and it stays watched as it was. */
bool extent_bounds_stored(struct extent_history *history, uintptr_t pc);
void extent_pointer_stored(struct extent_history *history, uintptr_t pc);

/* `pointer` was loaded from `address`. The guard is open. */
void extent_select(const struct plan_extent *extent, uintptr_t address, uintptr_t pointer,
                   struct extent_history *history, struct selection *selection);

/* `class` with the bounds of a SELECTION_RUN, or with the name of one element of a SELECTION_EACH. They need the
 * runtime lock, and give NULL if the trace is full. */
const struct class_meta *extent_run_class(const struct plan_extent *extent, const struct selection *selection,
                                          const struct class_meta *class);
const struct class_meta *extent_element_class(const struct extent_dimension *dimension, int64_t index,
                                              const struct class_meta *class);

#endif
