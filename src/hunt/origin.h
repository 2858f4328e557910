/* Where a value came from: a graph of the loads, constants and arithmetic that made it. */
#ifndef ICHNAEA_HUNT_ORIGIN_H
#define ICHNAEA_HUNT_ORIGIN_H

#include "hunt/code.h"

#define WORD_BYTES 8U

enum origin_kind {
    FROM_UNKNOWN,  /* what came before has not been followed */
    FROM_CONSTANT, /* an immediate, an address in a module, or read-only data */
    FROM_FRAME,    /* the stack pointer, which is `left` */
    FROM_LOAD,     /* `shift` bytes from the address `left`; `right` is what the thread had spilled there, or NULL */
    FROM_RESULT,   /* of a system call, or of a call that was not followed */
    FROM_PART,     /* of `left`, from `shift` bytes in */
    FROM_SUM,
    FROM_DIFFERENCE,
    FROM_PRODUCT,
    FROM_ROUNDING, /* `left` with a few bits cleared or set */
    FROM_CHOICE,   /* one of the two, but nothing has shown which */
    FROM_COMPUTATION,
};

struct origin {
    uint8_t kind;  /* enum origin_kind */
    uint8_t known; /* how many of the low bytes of `bits` are right */
    uint8_t size;  /* the bytes above these only extend it */
    uint8_t shift;
    bool is_operand;   /* a constant that stands in the instruction which adds or multiplies by it */
    bool is_address;   /* a constant that points into a module */
    bool is_recorded;  /* a load that is the event `seq` */
    bool is_tested;    /* it has been compared with zero */
    bool is_settled;   /* a load whose address has been followed as far as it will be */
    bool awaits_spill; /* a load from the frame whose `right` the next run may show */
    bool is_initial;   /* the unknown value of the register `shift` before the event `seq` */
    uint64_t bits;
    const struct code_site *site; /* the instruction that made it, or NULL */
    uint64_t seq;                 /* the thread's last event until then */
    uint64_t returned_seq;        /* of a constant or a result: the event that shows it being returned, or 0 */
    struct origin *left;
    struct origin *right;
};

static inline uint64_t bytes_mask(unsigned size)
{
    return size < WORD_BYTES ? (UINT64_C(1) << 8 * size) - 1 : UINT64_MAX;
}

static inline int64_t bytes_signed(uint64_t bits, unsigned size)
{
    const unsigned unused = 8 * (WORD_BYTES - CLAMP(size, 1, WORD_BYTES));
    return (int64_t)(bits << unused) >> unused;
}

static inline bool origin_is_known(const struct origin *origin)
{
    return origin->known == WORD_BYTES;
}

/* Whether it is where a process could have memory. */
bool could_be_pointer(uint64_t bits);

/* Takes note of the low bytes of a value, and of what follows for its parts. False if they were known to be others. */
bool origin_learn(struct origin *origin, uint64_t bits, unsigned size);

/* Whether two ways through the code have made a value alike. */
bool origin_equal(const struct origin *first, const struct origin *second);

/* What a value is a copy of, also by way of the stack. NULL stays NULL. */
struct origin *origin_past_copies(struct origin *origin);

/* A null that was loaded by way of a pointer, as the end of a list is. */
static inline bool origin_is_null_in_block(const struct origin *origin)
{
    return origin->kind == FROM_LOAD && origin_is_known(origin) && origin->bits == 0 && origin->size == WORD_BYTES &&
           origin->site->operation.has_memory && !origin->site->operation.memory.is_in_module;
}

#define SUM_TERMS 24U

/* A value as the sum of multiples of other values, and of the offsets that its instructions have in them. */
struct sum {
    struct term {
        struct origin *origin;
        int64_t factor;
    } terms[SUM_TERMS];
    unsigned count;
    int64_t offset;
    bool is_stepped; /* a loop or a rounding has added more */
};

enum spills { SPILLS_ARE_TERMS, SPILLS_ARE_PASSED };

void origin_to_sum(struct origin *origin, enum spills spills, struct sum *sum);

/* Whether following the code from an earlier point could tell more of it. */
bool origin_is_open(struct origin *origin, enum spills spills);

#endif
