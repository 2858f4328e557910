#include "base/json.h"

#include <math.h>

GString *json_untrusted_key(GString *out, const char *key)
{
    json_string(out, key);
    text_add(out, ":");
    return out;
}

/* Returns how many bytes it took. */
static size_t append_special(GString *out, const char *text, size_t size)
{
    if (text[0] == '"' || text[0] == '\\') {
        text_add(out, "\\");
        text_bytes(out, text, 1);
        return 1;
    }
    if ((uint8_t)text[0] < 0x80) {
        text_add(out, "\\u00");
        text_hex(out, (const uint8_t *)text, 1);
        return 1;
    }
    const gunichar character = g_utf8_get_char_validated(text, (gssize)MIN(size, 4));
    if (character >= (gunichar)-2) {
        text_add(out, "\\ufffd");
        return 1;
    }
    const size_t length = (size_t)g_unichar_to_utf8(character, NULL);
    if (character <= 0xffff && text_printable_length(text, size) == 0) {
        g_string_append_printf(out, "\\u%04x", character);
    } else {
        text_bytes(out, text, length);
    }
    return length;
}

static bool is_plain(char character)
{
    return character >= ' ' && character < 0x7f && character != '"' && character != '\\' && character != '<';
}

void json_string_bytes(GString *out, const char *text, size_t size)
{
    json_open(out, '"');
    for (size_t at = 0; at < size;) {
        const size_t start = at;
        while (at < size && is_plain(text[at])) {
            at++;
        }
        text_bytes(out, text + start, at - start);
        if (at < size) {
            at += append_special(out, text + at, size - at);
        }
    }
    json_close(out, '"');
}

void json_string(GString *out, const char *text)
{
    if (text == NULL) {
        json_separate(out);
        text_add(out, "null");
    } else {
        json_string_bytes(out, text, strlen(text));
    }
}

void json_unsigned(GString *out, uint64_t value)
{
    json_separate(out);
    text_unsigned(out, value);
}

void json_signed(GString *out, int64_t value)
{
    json_separate(out);
    text_signed(out, value);
}

void json_double(GString *out, double value)
{
    if (isnan(value)) {
        json_string(out, "nan");
    } else if (isinf(value)) {
        json_string(out, value < 0 ? "-inf" : "inf");
    } else {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        if (g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.15g", value), NULL) != value) {
            g_ascii_dtostr(digits, sizeof digits, value);
        }
        json_separate(out);
        text_add(out, digits);
    }
}

void json_bool(GString *out, bool value)
{
    json_separate(out);
    text_add(out, value ? "true" : "false");
}

void json_address(GString *out, uint64_t value)
{
    json_open(out, '"');
    text_address(out, value);
    json_close(out, '"');
}

void json_hex(GString *out, const uint8_t *bytes, size_t size)
{
    json_open(out, '"');
    text_hex(out, bytes, size);
    json_close(out, '"');
}

void json_optional_string(GString *out, const char *key, const char *text)
{
    if (text != NULL) {
        json_string(json_key(out, key), text);
    }
}
