/* What kind of access an event is, as far as races go: above all, whether it is atomic. docs/races.md gives the rules.
 */
#ifndef ICHNAEA_ANALYSIS_RACES_TRAITS_H
#define ICHNAEA_ANALYSIS_RACES_TRAITS_H

#include "trace/model/trace.h"

enum trait {
    TRAIT_STORES = 1U << 0,
    TRAIT_ATOMIC = 1U << 1,
    TRAIT_RELAXED = 1U << 2,     /* it orders nothing */
    TRAIT_SWAPS = 1U << 3,       /* a locked instruction that may take a lock, as it is not known only to count */
    TRAIT_WORD = 1U << 4,        /* an instruction of the form that an atomic load or store has */
    TRAIT_LOOKS_PLAIN = 1U << 5, /* its source shows nothing that could be atomic */
    TRAIT_SURELY_PLAIN = 1U << 6,
    TRAIT_IN_LIBC = 1U << 7,
    TRAIT_NAMELESS = 1U << 8,  /* of a word, in a libc without symbols */
    TRAIT_SEARCHES = 1U << 9,  /* a read that may reach past its data */
    TRAIT_INTERNAL = 1U << 10, /* by the functions that implement locks, threads, linking and the heap */
    TRAIT_FREES = 1U << 11,
    TRAIT_UPDATES = 1U << 12, /* one unlocked instruction that reads and writes */
};

#define TRAITS_OF_FREE (TRAIT_STORES | TRAIT_SURELY_PLAIN | TRAIT_FREES)

struct traits;

struct traits *traits_create(struct trace *trace);
void traits_destroy(struct traits *traits);

/* A set of enum trait, for a read, a write or an update. */
unsigned traits_of(struct traits *traits, const struct event *access);

/* A number that is the same for exactly the stacks whose own frame is at one source line or, without debug info, at one
 * instruction. */
uint32_t traits_line(struct traits *traits, const struct stack *stack);

/* Whether it is a stream, a buffer or the like, which libc guards with locks that are not recorded. */
bool object_belongs_to_libc(const struct object *object);

#endif
