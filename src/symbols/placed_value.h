/* An argument or a result, and where each of its 8-byte words is as a function is entered, or has returned. */
#ifndef ICHNAEA_SYMBOLS_PLACED_VALUE_H
#define ICHNAEA_SYMBOLS_PLACED_VALUE_H

#include "format/records.h"
#include "symbols/entries.h"
#include "symbols/type.h"

#include <string.h>

enum word_origin { WORD_UNKNOWN, WORD_CONSTANT, WORD_IN_AREA };

struct word_source {
    enum word_origin origin;
    enum word_area area;
    uint64_t number; /* the constant, or the word's position in its area */
};

struct placed_value {
    const char *name; /* or NULL */
    Dwarf_Die type;   /* its `cu` is NULL if there is none */
    uint64_t size;
    bool by_reference; /* the one word is the address of a copy that the caller made */
    struct word_source words[VALUE_MAX_WORDS];
};

static inline struct word_source word_in(enum word_area area, uint64_t position)
{
    return (struct word_source){WORD_IN_AREA, area, position};
}

static inline void placed_value_forget(struct placed_value *value)
{
    memset(value->words, 0, sizeof value->words);
}

#endif
