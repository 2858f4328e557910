/* Strings without libc. <string.h> declares memcpy, memmove, memset, memcmp and strlen; the runtime links its own. */
#ifndef ICHNAEA_RUNTIME_BASE_TEXT_H
#define ICHNAEA_RUNTIME_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

bool text_equal(const char *a, const char *b);

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *text_after(const char *text, const char *prefix);

bool text_contains(const char *text, const char *part);

uint64_t text_hash(uint64_t seed, const char *text);

/* Knows %s, %u, %lu, %lx and %016lx. Cuts off what does not fit, and returns the length written. */
size_t text_format(char *out, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));
size_t text_vformat(char *out, size_t size, const char *format, va_list arguments);

/* Reads digits at *cursor and moves past them. */
uint64_t text_number(const char **cursor, unsigned base);

#endif
