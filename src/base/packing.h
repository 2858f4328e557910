/* Writing what cursor.h reads, and moving small values. */
#ifndef ICHNAEA_BASE_PACKING_H
#define ICHNAEA_BASE_PACKING_H

#include "base/text.h"

#define PACKED_NUMBER_MAX 10U

/* Each returns the end of what it wrote. */
static inline uint8_t *pack_number(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        *at++ = (uint8_t)(value | 0x80);
    }
    *at = (uint8_t)value;
    return at + 1;
}

/* The same without a branch between one byte and two, for numbers whose size cannot be predicted. */
static inline uint8_t *pack_short_number(uint8_t *at, uint64_t value)
{
    if (G_UNLIKELY(value >> 14 != 0)) {
        return pack_number(at, value);
    }
    const uint64_t is_long = value >= 0x80;
    const uint16_t bytes = (uint16_t)(value + (value & ~UINT64_C(0x7f)) + (is_long << 7));
    memcpy(at, &bytes, sizeof bytes);
    return at + 1 + is_long;
}

static inline uint8_t *pack_delta(uint8_t *at, uint64_t difference)
{
    return pack_number(at, difference << 1 ^ -(difference >> 63));
}

/* Where up to `size` more bytes can be written. packing_commit keeps them, and leaves the string unterminated. */
static inline uint8_t *packing_room(GString *out, size_t size)
{
    const size_t length = out->len;
    if (length + size >= out->allocated_len) {
        g_string_set_size(out, length + size);
        out->len = length;
    }
    return (uint8_t *)out->str + length;
}

static inline void packing_commit(GString *out, const uint8_t *end)
{
    out->len = (size_t)((const char *)end - out->str);
}

static inline void put_number(GString *out, uint64_t value)
{
    packing_commit(out, pack_number(packing_room(out, PACKED_NUMBER_MAX), value));
}

static inline void put_delta(GString *out, uint64_t difference)
{
    packing_commit(out, pack_delta(packing_room(out, PACKED_NUMBER_MAX), difference));
}

/* NULL is written as the empty string. */
static inline void put_string(GString *out, const char *text)
{
    text_bytes(out, text != NULL ? text : "", text != NULL ? strlen(text) + 1 : 1);
}

/* Moves `part` to the end of `out`, behind its length. */
static inline void put_part(GString *out, GString *part)
{
    put_number(out, part->len);
    text_bytes(out, part->str, part->len);
    part->len = 0;
}

/* Up to 8 bytes as a little-endian number. The usual sizes compile to one load. */
static inline uint64_t load_small(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    uint32_t half = 0;
    if (size == sizeof value) {
        memcpy(&value, bytes, sizeof value);
    } else if (size == sizeof half) {
        memcpy(&half, bytes, sizeof half);
        value = half;
    } else {
        while (size-- > 0) {
            value = value << 8 | bytes[size];
        }
    }
    return value;
}

static inline bool bytes_equal(const uint8_t *left, const uint8_t *right, size_t size)
{
    return size <= sizeof(uint64_t) ? load_small(left, size) == load_small(right, size)
                                    : memcmp(left, right, size) == 0;
}

/* An event without values has NULL for them, which memcpy may not be given even for no bytes. */
static inline void bytes_copy(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size == sizeof(uint64_t)) {
        memcpy(to, from, sizeof(uint64_t));
    } else if (size == sizeof(uint32_t)) {
        memcpy(to, from, sizeof(uint32_t));
    } else if (size != 0) {
        memcpy(to, from, size);
    }
}

/* The low `bits` bits, 1 to 64, extended by their sign or by zeros. */
static inline uint64_t extend_bits(uint64_t value, unsigned bits, bool is_signed)
{
    const uint64_t sign = UINT64_C(1) << (bits - 1);
    value &= sign | (sign - 1);
    return is_signed ? (value ^ sign) - sign : value;
}

#endif
