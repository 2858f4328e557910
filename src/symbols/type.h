/*
 * A C or C++ type, free of DWARF so that a sealed trace can hold it. Typedefs and qualifiers survive only in `name`,
 * and a pointer does not describe its target, so types have no cycles.
 */
#ifndef ICHNAEA_SYMBOLS_TYPE_H
#define ICHNAEA_SYMBOLS_TYPE_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Sealed traces store these numbers. */
enum type_kind {
    TYPE_OPAQUE = 0, /* shown as hex */
    TYPE_SIGNED = 1,
    TYPE_UNSIGNED = 2,
    TYPE_BOOL = 3,
    TYPE_CHAR = 4,
    TYPE_FLOAT = 5,
    TYPE_ENUM = 6,
    TYPE_POINTER = 7,
    TYPE_ARRAY = 8,
    TYPE_STRUCT = 9,
    TYPE_UNION = 10,
    TYPE_KIND_COUNT
};

#define TYPE_MAX_DEPTH 48U

struct type_member {
    const char *name; /* NULL for a base class or an anonymous member, whose fields count as the parent's */
    const struct type *type;
    uint32_t offset;
    uint16_t bit_offset; /* 0 to 7 */
    uint16_t bit_size;   /* 0 unless it is a bitfield */
};

struct type_enumerator {
    const char *name;
    uint64_t value; /* extended to 64 bits by its sign */
};

struct type {
    uint32_t index; /* above those of its parts */
    enum type_kind kind;
    const char *name; /* as in a declaration: "struct config", "char[16]" */
    uint32_t size;    /* 0 for a flexible array, which takes the rest of the object */
    uint32_t count;   /* of members or enumerators */
    const struct type *element;
    const struct type_member *members;
    const struct type_enumerator *enumerators;
    uint32_t depth;
    bool is_signed; /* of an enum or a char */
    bool has_pointers;
    bool has_wide_integers; /* of 16 bytes, which programs store in halves */
};

/* Where types are kept. The arena and the list are the caller's. */
struct type_table {
    struct arena *arena;
    GPtrArray *types;
};

/* Adds a copy of a type whose parts are already in the table and its arena, and fills in `index`, `depth` and the
 * `has_` flags. A type that is too deep, or whose size does not suit its kind, becomes opaque, so readers need no
 * further checks. */
const struct type *type_table_add(const struct type_table *table, const struct type *type);

/* An array of char, which is shown as one value. */
bool type_is_string(const struct type *type);
/* A struct that ends in a flexible array. */
bool type_is_open_ended(const struct type *type);

/* An argument or a result is kept as at most this many 8-byte words. A longer one is kept as one unknown word. */
#define VALUE_MAX_WORDS 8U

/* NULL, for an unknown type, takes one word. */
uint32_t type_word_count(const struct type *type);

/* An integer, an enum or a pointer that fits in a register. */
bool type_is_integer(const struct type *type);

struct parameter {
    const char *name;        /* NULL if unknown */
    const struct type *type; /* NULL if unknown */
};

#endif
