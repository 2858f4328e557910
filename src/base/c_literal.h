/* Integers and characters as C spells them, wherever a user types one into an expression. */
#ifndef ICHNAEA_BASE_C_LITERAL_H
#define ICHNAEA_BASE_C_LITERAL_H

#include <stdbool.h>
#include <stdint.h>

struct c_integer {
    unsigned __int128 value;
    bool is_plain_decimal; /* it is decimal with no `u` suffix, so it means a number and not a bit pattern */
};

/* Each function reads a literal at `*at`, steps over it and returns NULL. On failure it returns a message, with `*at`
 * at the error. */

/* 42, 0x2a, 052, 0b101010, 1'000 or 42UL. It has no sign. */
const char *c_literal_integer(const char **at, struct c_integer *integer);
/* The same, if it fits in 64 bits. */
const char *c_literal_u64(const char **at, uint64_t *value);
/* 'a', '\n', '\033', '\x1b' or L'\u00e9'. As on x86-64, a plain '\xff' is -1. */
const char *c_literal_character(const char **at, int64_t *value);

#endif
