/*
 * A bounds-checked cursor over untrusted bytes. A read past the end yields zero or empty and sets `failed` for good,
 * so a caller reads a whole record and checks once.
 */
#ifndef ICHNAEA_BASE_CURSOR_H
#define ICHNAEA_BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    static const uint8_t nothing[1];
    const uint8_t *start = bytes != NULL ? bytes : nothing;
    return (struct cursor){.at = start, .end = start + size};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

/* NULL if fewer are left. */
static inline const uint8_t *cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor)) {
        cursor_fail(cursor);
        return NULL;
    }
    const uint8_t *bytes = cursor->at;
    cursor->at += size;
    return bytes;
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
    if (cursor->at == cursor->end) {
        cursor->failed = true;
        return 0;
    }
    return *cursor->at++;
}

/* Unsigned LEB128. */
static inline uint64_t cursor_number(struct cursor *cursor)
{
    uint8_t byte = cursor_byte(cursor);
    uint64_t value = byte & 0x7fU;
    for (unsigned shift = 7; byte >= 0x80; shift += 7) {
        byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7fU) << (shift & 63U);
    }
    return value;
}

/* A two's complement difference, stored with its sign in the lowest bit. */
static inline uint64_t cursor_delta(struct cursor *cursor)
{
    const uint64_t folded = cursor_number(cursor);
    return (folded >> 1) ^ -(folded & 1);
}

/* The number of items that follow, each of which takes at least a byte. */
static inline size_t cursor_count(struct cursor *cursor)
{
    const uint64_t count = cursor_number(cursor);
    if (count > cursor_left(cursor)) {
        cursor_fail(cursor);
        return 0;
    }
    return count;
}

/* A NUL-terminated string, in place. Never NULL. */
static inline const char *cursor_string(struct cursor *cursor)
{
    const uint8_t *terminator = memchr(cursor->at, 0, cursor_left(cursor));
    if (terminator == NULL) {
        cursor_fail(cursor);
        return "";
    }
    const char *text = (const char *)cursor->at;
    cursor->at = terminator + 1;
    return text;
}

/* The same, but NULL if it is empty. */
static inline const char *cursor_optional_string(struct cursor *cursor)
{
    const char *text = cursor_string(cursor);
    return text[0] != '\0' ? text : NULL;
}

/* A cursor over a length-prefixed part, which this one steps over. */
static inline struct cursor cursor_part(struct cursor *cursor)
{
    const size_t size = cursor_count(cursor);
    return cursor_over(cursor_bytes(cursor, size), size);
}

#endif
