/*
 * Infers a heap block's type from the stack that allocated it and from its size.
 *
 * The block is followed from the allocator through each function that returns it. The code gives the candidates; the
 * size only chooses among them, and says whether there is an array.
 */
#ifndef ICHNAEA_SYMBOLS_BLOCK_TYPE_H
#define ICHNAEA_SYMBOLS_BLOCK_TYPE_H

#include "symbols/block_flow.h"
#include "symbols/type_homes.h"

/* How far a block is followed up the stack. */
#define BLOCK_TYPE_MAX_FRAMES 16U

struct type_candidate {
    struct type_home home;
    struct type_clue clue; /* with its offset in the block */
    Dwarf_Die resolved;
    uint64_t size;
    uint64_t flexible_offset; /* or 0 */
    bool is_bytes;            /* such as char, which any memory may be used as */
    bool may_be_array;
    const struct allocation_site *site; /* where the clue was found */
};

/* The innermost frames of some stacks. */
struct allocation_site {
    const struct allocation_site *inner; /* the same without the last frame; NULL where there is no frame */
    uint32_t depth;
    uint32_t inlined_wrappers;     /* at the last frame, as in block_flow */
    bool goes_on;                  /* the block is returned to a further frame */
    int64_t offset;                /* in the block, of the pointer that is returned */
    const struct block_flow *flow; /* at the last frame, or NULL */
    struct size_form size;         /* as the outermost frame that does more than pass it on works it out */
    bool is_single;
    bool is_string;
    GArray *candidates; /* struct type_candidate, from all of the frames */
};

struct block_type {
    const struct type_candidate *candidate; /* NULL if the type is unknown */
    uint64_t count;                         /* of elements */
    bool is_exact;                          /* they fill the block after the candidate's offset */
    const struct allocation_site *site;     /* its last frame asked for the block, and those before only passed it on */
};

/* `homes` must outlive it. */
struct type_inference *type_inference_create(const struct type_homes *homes);
void type_inference_destroy(struct type_inference *inference);

/* Takes as many of the frames, which are as in stack_meta, as bear on the type. */
const struct allocation_site *type_inference_site(struct type_inference *inference, const uint64_t *frames,
                                                  size_t count);

struct block_type block_type_choose(const struct allocation_site *site, uint64_t size);
/* The same where the size is unknown, taking it for that of the largest candidate. */
struct block_type block_type_largest(const struct allocation_site *site);

/* How the block is made of the candidate's type; see type_shape.h. The caller frees it. */
char *block_type_shape(const struct block_type *type);

#endif
