/*
 * DETAIL_EXTENT: hops that lead into an array whose bounds only the running program knows, such as a vector's elements
 * or the data of a Fortran descriptor. Such a hop leads to the pointer's value, plus the place of the chosen elements,
 * plus the hop's own offset. It leads nowhere while the array lacks those elements.
 *
 * The detail is a run of plan_extents, each followed by its dimensions.
 */
#ifndef ICHNAEA_FORMAT_PLAN_EXTENT_H
#define ICHNAEA_FORMAT_PLAN_EXTENT_H

#include "format/plan.h"

#include <stdbool.h>
#include <stddef.h>

#define EXTENT_MAX_RANK 7U
/* The most objects that one SPEC makes of the elements of arrays. */
#define EXTENT_MAX_OBJECTS 65536U

/* An integer in the program's memory. Offsets count from the address of the hop's pointer. */
struct extent_word {
    int32_t offset;
    int32_t pointer_offset; /* with `is_indirect`: of another pointer, from whose value `offset` counts instead */
    uint16_t size;          /* 0 if there is no word */
    uint8_t is_indirect;
    uint8_t is_unsigned;
};

/* constant + word * factor - subtrahend, leaving out what is not there. */
struct extent_term {
    int64_t constant;
    struct extent_word word;
    struct extent_word factor;
    struct extent_word subtrahend;
};

enum extent_choice {
    CHOOSE_ONE = 0,   /* the index `first` */
    CHOOSE_RANGE = 1, /* those from `first` to `last` that the array has */
    CHOOSE_EACH = 2,  /* the same, with an object for each. Only in the last hop, and in one dimension */
};

struct extent_dimension {
    struct extent_term lower;
    struct extent_term upper;
    struct extent_term stride; /* in bytes; 0 if the elements are packed */
    int64_t first;
    int64_t last;
    uint32_t choice; /* enum extent_choice */
    /* With CHOOSE_EACH: the part of the class's name that an element's index replaces. */
    uint16_t name_start;
    uint16_t name_end;
};

/* The first three are for arrays of one dimension. */
enum extent_flag {
    EXTENT_END_POINTER = 1U << 0,  /* `upper` is the address behind the elements */
    EXTENT_FILLS_BLOCK = 1U << 1,  /* where the pointer is the start of a heap block, all of that is the array's */
    EXTENT_ONLY_BLOCK = 1U << 2,   /* there is no `upper` to go by otherwise */
    EXTENT_WITHIN_BLOCK = 1U << 3, /* bounds that reach beyond such a block are in the middle of a change */
    EXTENT_IS_BLOCK = 1U << 4,     /* so are bounds that fall short of it */
    EXTENT_COLUMN_MAJOR = 1U << 5, /* the first index is the fastest, and shapes are written as in Fortran */
    EXTENT_SIZED = 1U << 6,        /* the item's size counts, whatever is chosen */
    EXTENT_LAST = 1U << 7,         /* no other plan_extent follows */
    EXTENT_POINTER_LAST = 1U << 8, /* an assignment may store the bounds before the pointer, as Go's mostly do */
};

/* The pointer means something only while the word is from `least` to `most`, or only while it is not. */
struct extent_condition {
    uint64_t least;
    uint64_t most;
    struct extent_word word;
    uint32_t is_negated;
};

struct plan_extent {
    uint16_t hops_after; /* 0 for the last hop */
    uint16_t flags;      /* enum extent_flag */
    uint32_t rank;       /* 0 if there is only a condition */
    uint64_t element_size;
    /* A short string's pointer leads to a buffer of this many bytes, this far behind the pointer. */
    uint32_t inline_size;
    uint32_t inline_offset;
    struct extent_condition condition;
    /* Of a C++ container, which fills a new block before it stores the pointer: its number of elements, or under
     * EXTENT_END_POINTER the address behind them. */
    struct extent_word length;
    uint32_t reserved;
};

static inline const struct extent_dimension *extent_dimensions(const struct plan_extent *extent)
{
    return (const struct extent_dimension *)(extent + 1);
}

/* That of the item's hop, or NULL. `item` must not be a copy. */
static inline const struct plan_extent *plan_item_extent(const struct plan_item *item, unsigned hop)
{
    const struct plan_extent *extent = plan_item_detail(item, DETAIL_EXTENT);
    while (extent != NULL && extent->hops_after != item->count - 1 - hop) {
        extent = (extent->flags & EXTENT_LAST) != 0
                     ? NULL
                     : (const struct plan_extent *)(extent_dimensions(extent) + extent->rank);
    }
    return extent;
}

#endif
