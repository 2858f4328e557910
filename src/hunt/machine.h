/*
 * Runs instructions on values that may be unknown, and keeps the origin of each. It has no memory: the caller says what
 * each load found.
 */
#ifndef ICHNAEA_HUNT_MACHINE_H
#define ICHNAEA_HUNT_MACHINE_H

#include "hunt/origin.h"

/* A copy goes its own way. All zeros but `arena` is a machine of which nothing is known. */
struct machine {
    struct arena *arena;
    uint64_t seq;
    struct origin *registers[CODE_REGISTERS]; /* NULL stands for an unknown value, here and below */
    struct origin *vectors[OPERATION_VECTORS][OPERATION_LANES];
    struct origin *thread_pointer;
    struct origin *tested; /* what set the flags */
    uint8_t flags;
    uint8_t known_flags;
};

struct step {
    const struct code_site *site;
    struct origin *read_address; /* NULL if it reads no memory */
    struct origin *write_address;

    /* For the caller to fill in, by lane. */
    uint64_t read_seqs[OPERATION_LANES]; /* 0 if no event has the lane */
    uint8_t bytes[OPERATION_LANES * WORD_BYTES];
    uint64_t known_bytes; /* a bit for each */
    bool reads_constant;
    uint64_t call_seq; /* of a return: the event of its call, or 0 */

    struct origin *loaded[OPERATION_LANES];
    struct origin *stored[OPERATION_LANES];
    struct origin *operand; /* an indirect branch's target, or a divisor */
};

enum truth { IS_FALSE, IS_TRUE, IS_UNKNOWN };

/* Works out the addresses. */
void machine_prepare(struct machine *machine, const struct code_site *site, struct step *step);
void machine_finish(struct machine *machine, struct step *step);

enum truth machine_test(const struct machine *machine, uint8_t condition);

/* A new value, made by the site, of which nothing is known yet. */
struct origin *machine_make(struct machine *machine, const struct code_site *site, enum origin_kind kind,
                            struct origin *left, struct origin *right);
/* Never NULL. */
struct origin *machine_register(struct machine *machine, unsigned number);
/* Either of two values, which may be NULL. */
struct origin *machine_choose(struct machine *machine, struct origin *first, struct origin *second);

/* Passes over the body of a call. */
void machine_skip_call(struct machine *machine, const struct code_site *call);

static inline bool register_is_preserved(unsigned number)
{
    enum { PRESERVED = 0xf038 };
    return (PRESERVED >> number & 1) != 0;
}

#endif
