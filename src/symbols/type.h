/*
 * A type, free of DWARF so that a sealed trace can hold it. Typedefs and qualifiers survive only in `name`,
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
};

/* What a type means beyond its kind. Sealed traces store these numbers. */
enum type_role {
    ROLE_NONE = 0,
    ROLE_SLICE = 1,      /* an array that a shape made, whose indices continue those of a larger one */
    ROLE_EMBEDDED = 2,   /* a struct whose one member is all that has a type in an object of any size */
    ROLE_UNDECODED = 3,  /* opaque, such as an array's descriptor. Its size may be unknown */
    ROLE_REFERENCE = 4,  /* a pointer */
    ROLE_CODE_POINT = 5, /* an unsigned integer */
    ROLE_VARIANTS = 6,   /* a union whose tag says which member it holds */
    ROLE_CONTAINER = 7,  /* a struct whose members can only be read together */
    ROLE_STRING_STORAGE =
        8,               /* a union of a short string's text and a long one's capacity; its tag points to the text */
    ROLE_SHORT_TEXT = 9, /* that text */
    ROLE_STRING_CAPACITY = 10,  /* that capacity; its tag is the string's length */
    ROLE_END_POINTER = 11,      /* it stands for the number of elements between its tag, another pointer, and itself */
    ROLE_COUNT = 12,            /* such a number, or all ones if it is unknown */
    ROLE_COUNTED_POINTER = 13,  /* to text that has no terminator; its tag is the length */
    ROLE_MEASURED_POINTER = 14, /* such a pointer whose top byte is the length plus 1, or 0 if that is unknown */
};

/* How the source language writes things. Sealed traces store these numbers. */
enum type_notation {
    NOTATION_ANY_CASE = 1U << 0,     /* of names */
    NOTATION_PARENTHESES = 1U << 1,  /* m(2,3) */
    NOTATION_JOINED = 1U << 2,       /* the array's element is its next dimension, within the same parentheses */
    NOTATION_COLUMN_MAJOR = 1U << 3, /* the dimensions are written innermost first */
    NOTATION_GO = 1U << 4,           /* [3]int and nil. A string's length is stored before its pointer */
};

#define TYPE_MAX_RANK 15U
#define TYPE_MAX_DEPTH 48U

struct type_member {
    const char *name; /* NULL for a base class or an anonymous member, whose fields count as the parent's */
    const struct type *type;
    uint32_t offset;
    uint16_t bit_offset; /* 0 to 7 */
    uint16_t bit_size;   /* 0 unless it is a bitfield */
    bool is_default;     /* the variant for each tag that no other has */
    uint64_t tag;        /* of a variant */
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
    enum type_role role;
    uint32_t notation;   /* enum type_notation */
    int64_t first_index; /* of an array */
    int32_t tag_offset;  /* from the type's start to the bytes that its role calls its tag */
    uint32_t tag_size;
    uint32_t stride;          /* the size of the elements that a ROLE_END_POINTER counts */
    const struct type *plain; /* what a library's type stands for, as an array for a std::array; or NULL */
    uint32_t depth;
    bool is_signed;        /* of an enum or a char */
    bool is_atomic;        /* _Atomic, or a library's atomic type */
    bool has_atomic_parts; /* it or a part of it is atomic */
    bool has_pointers;
    bool has_wide_integers; /* of 16 bytes, which programs store in halves */
    bool has_tags;
    bool has_plain_parts; /* it or a part of it has a `plain` */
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
/* An array of unsigned char, std::byte or the like. */
bool type_is_byte_array(const struct type *type);
bool type_is_byte(const struct type *type);
/* A struct that takes the rest of its object, as one that ends in a flexible array does. */
bool type_is_open_ended(const struct type *type);

static inline const struct type *type_plain(const struct type *type)
{
    while (type->plain != NULL) {
        type = type->plain;
    }
    return type;
}

/* How many subscripts an array takes at once: 1, unless they share parentheses. */
unsigned type_rank(const struct type *array);

/* The member of a ROLE_VARIANTS union that the bytes of its tag select, or NULL. */
const struct type_member *type_variant(const struct type *type, const uint8_t *tag);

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
