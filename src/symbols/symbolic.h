/*
 * Runs x86-64 code on symbols, as far as it takes to see where a pointer is copied.
 *
 * A value is a symbol plus a number. Whatever is not a copy or a sum of others gets a symbol of its own. Memory at two
 * different symbols is taken not to overlap.
 */
#ifndef ICHNAEA_SYMBOLS_SYMBOLIC_H
#define ICHNAEA_SYMBOLS_SYMBOLIC_H

#include "symbols/decoder.h"

/* A constant's symbol stands for 0. */
#define SYMBOL_CONSTANT 0U
/* The thread pointer, which is the base of fs. */
#define SYMBOL_THREAD 1U

struct symbolic {
    uint32_t symbol;
    int64_t offset;
};

enum source_kind {
    SOURCE_UNKNOWN,
    SOURCE_SUM,    /* of `left` and `right` */
    SOURCE_RESULT, /* of a call of the address `left` */
};

struct symbol_source {
    enum source_kind kind;
    struct symbolic left;
    struct symbolic right;
};

#define SYMBOLIC_WORDS 64U

/* A copy goes its own way, but shares `sources`. */
struct symbolic_state {
    GArray *sources; /* a struct symbol_source for each symbol */
    struct symbolic registers[CODE_REGISTERS];
    struct symbolic vectors[CODE_REGISTERS][2];
    struct {
        struct symbolic address;
        struct symbolic value;
    } words[SYMBOLIC_WORDS]; /* the newest that were stored or loaded */
    uint32_t word_count;
};

/* What an instruction wrote to memory. Of a store that is not of whole words, the one value is unknown. */
struct symbolic_store {
    uint32_t count;
    struct symbolic address;
    struct symbolic values[2];
};

static inline bool symbolic_equal(struct symbolic left, struct symbolic right)
{
    return left.symbol == right.symbol && left.offset == right.offset;
}

static inline struct symbolic symbolic_plus(struct symbolic value, int64_t number)
{
    return (struct symbolic){value.symbol, (int64_t)((uint64_t)value.offset + (uint64_t)number)};
}

/* Nothing is known in the new state. `sources` starts empty, or is another state's. */
void symbolic_init(struct symbolic_state *state, GArray *sources);
struct symbolic symbolic_new(struct symbolic_state *state, struct symbol_source source);

/* False if that word has not been stored or loaded. */
bool symbolic_peek(const struct symbolic_state *state, struct symbolic address, struct symbolic *value);
void symbolic_poke(struct symbolic_state *state, struct symbolic address, struct symbolic value);

/* The operand's value. Of a branch, that is its target. */
struct symbolic symbolic_operand(struct symbolic_state *state, const struct decoded_instruction *instruction,
                                 unsigned number);

/* Runs an instruction that is not a branch. */
struct symbolic_store symbolic_step(struct symbolic_state *state, const struct decoded_instruction *instruction);

/* Passes over a call. */
void symbolic_call(struct symbolic_state *state, struct symbolic result);

#endif
