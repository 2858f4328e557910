/* Appending to a GString: quickly, and so that no text from a trace can send escape sequences to a terminal. */
#ifndef ICHNAEA_BASE_TEXT_H
#define ICHNAEA_BASE_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Lengthens the string by `size` bytes, which the caller fills in. */
static inline char *text_extend(GString *out, size_t size)
{
    const size_t start = out->len;
    if (start + size < out->allocated_len) {
        out->len += size;
        out->str[out->len] = '\0';
    } else {
        g_string_set_size(out, start + size);
    }
    return out->str + start;
}

/* `bytes` may be NULL if there are none. */
static inline void text_bytes(GString *out, const void *bytes, size_t size)
{
    char *room = text_extend(out, size);
    if (size != 0) {
        memcpy(room, bytes, size);
    }
}

/* For trusted text. */
static inline void text_add(GString *out, const char *text)
{
    text_bytes(out, text, strlen(text));
}

void text_unsigned(GString *out, uint64_t value);
void text_signed(GString *out, int64_t value);
void text_address(GString *out, uint64_t value);                   /* 0x1f */
void text_hex(GString *out, const uint8_t *bytes, size_t size);    /* in memory order */
void text_grouped(GString *out, uint64_t value);                   /* 1,234,567 */
void text_duration(GString *out, uint64_t nanoseconds);            /* 1.25 ms */
void text_counted(GString *out, uint64_t count, const char *noun); /* 1 read, 2,000 reads */

/* Control characters, direction overrides and bytes that are not UTF-8 become \xNN. */
void text_safe(GString *out, const char *text);
void text_safe_bytes(GString *out, const char *text, size_t size);
/* The same as a C string literal. */
void text_quoted(GString *out, const char *text, size_t size);

/* The columns that the text from offset `start` on takes, colour sequences aside. */
size_t text_width(const GString *out, size_t start);
/* Pad the text from offset `start` on to `width` columns. */
void text_align_left(GString *out, size_t start, size_t width);
void text_align_right(GString *out, size_t start, size_t width);

/* The length of the character at `text` if it is valid and harmless to print, else 0. */
size_t text_printable_length(const char *text, size_t size);

#endif
