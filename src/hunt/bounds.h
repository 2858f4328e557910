/* Whether an access lies outside the array or the heap block that it was meant for. */
#ifndef ICHNAEA_HUNT_BOUNDS_H
#define ICHNAEA_HUNT_BOUNDS_H

#include "hunt/holder.h"

struct suspect_access {
    struct moment moment;
    uint64_t address;
    uint32_t size;
    const struct code_site *site; /* NULL for a system call */
    const struct holder *holder;  /* of the address */
    struct frame_hint hint;
    /* It is a read, or it copies a variable or a member whole. Either may be a part of copying a struct, also where
     * that starts with an array. */
    bool may_copy_struct;
};

struct overstep {
    const char *name; /* of the array or the block */
    uint64_t start;
    uint64_t end;
    const struct object *block; /* NULL unless it has left a heap block */
    bool is_indexed;            /* else the bytes before it were written too */
};

/* Goes by the pointer and the index that the address was made of. */
bool overstep_by_address(struct inquiry *inquiry, const struct suspect_access *access, struct origin *address,
                         struct overstep *found);

/* The same for an access that has faulted, and so is outside whatever its `pointer` leads to. */
bool overstep_by_fault(struct inquiry *inquiry, const struct suspect_access *access, struct origin *address,
                       const struct origin *pointer, struct overstep *found);

/* The adjacent writes by the same loop or the same call. */
struct write_run {
    uint64_t start;
    uint64_t end;
    uint64_t first_seq;
    bool is_one_instruction; /* or one call of the C library or the kernel */
};

struct write_run write_run_of(struct inquiry *inquiry, const struct event *write);

/* memcpy and its like cover a range with stores that overlap. If the store `seq` left the `size` bytes at `address` as
 * an earlier store of the same call had set them, this gives that one. Otherwise it gives `seq`. */
uint64_t first_of_overlapping_stores(struct inquiry *inquiry, uint64_t seq, uint64_t address, uint32_t size);

/* Goes by where the run began. */
bool overstep_by_run(struct inquiry *inquiry, const struct suspect_access *access, const struct write_run *run,
                     struct overstep *found);

#endif
