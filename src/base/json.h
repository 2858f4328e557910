/*
 * Writing JSON to a GString. Each call adds the comma that the text before it calls for:
 *
 *     json_open(out, '{');
 *     json_unsigned(json_key(out, "seq"), 17);
 *     json_close(out, '}');
 */
#ifndef ICHNAEA_BASE_JSON_H
#define ICHNAEA_BASE_JSON_H

#include "base/text.h"

/* Call it before appending a value by other means. */
static inline void json_separate(GString *out)
{
    if (out->len == 0) {
        return;
    }
    const char last = out->str[out->len - 1];
    if (last != ':' && last != '{' && last != '[' && last != ',' && last != '\n') {
        text_add(out, ",");
    }
}

static inline void json_open(GString *out, char bracket)
{
    json_separate(out);
    text_bytes(out, &bracket, 1);
}

static inline void json_close(GString *out, char bracket)
{
    text_bytes(out, &bracket, 1);
}

/* `key` is trusted. Returns `out`. */
__attribute__((always_inline)) static inline GString *json_key(GString *out, const char *key)
{
    json_separate(out);
    const size_t length = strlen(key);
    char *at = text_extend(out, length + 3);
    at[0] = at[length + 1] = '"';
    memcpy(at + 1, key, length); /* NOLINT(bugprone-not-null-terminated-result) */
    at[length + 2] = ':';
    return out;
}

/* The same for a key that comes from a trace. */
GString *json_untrusted_key(GString *out, const char *key);

/* Control characters and `<` are escaped, so the text is also safe on a terminal and inside an HTML script element.
 * A byte that is not UTF-8 becomes U+FFFD. NULL becomes null. */
void json_string(GString *out, const char *text);
void json_string_bytes(GString *out, const char *text, size_t size);

void json_unsigned(GString *out, uint64_t value);
void json_signed(GString *out, int64_t value);
void json_double(GString *out, double value); /* "nan", "inf" and "-inf" are strings */
void json_bool(GString *out, bool value);
void json_address(GString *out, uint64_t value);                /* "0x1f" */
void json_hex(GString *out, const uint8_t *bytes, size_t size); /* "1f00" */

/* A member, unless `text` is NULL. */
void json_optional_string(GString *out, const char *key, const char *text);

#endif
