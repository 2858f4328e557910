#include "base/text.h"

static const char hex_digits[] = "0123456789abcdef";

void text_unsigned(GString *out, uint64_t value)
{
    size_t length = 1;
    for (uint64_t limit = 10; length < 20 && value >= limit; limit *= 10) {
        length++;
    }
    /* Two digits a division. */
    char *at = text_extend(out, length) + length;
    for (; value >= 10; value /= 100) {
        const unsigned pair = (unsigned)(value % 100);
        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    if (length % 2 != 0) {
        at[-1] = (char)('0' + value);
    }
}

void text_signed(GString *out, int64_t value)
{
    if (value < 0) {
        text_add(out, "-");
    }
    text_unsigned(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void text_address(GString *out, uint64_t value)
{
    char digits[16];
    size_t start = sizeof digits;
    do {
        digits[--start] = hex_digits[value & 15];
        value >>= 4;
    } while (value != 0);
    text_add(out, "0x");
    text_bytes(out, digits + start, sizeof digits - start);
}

void text_hex(GString *out, const uint8_t *bytes, size_t size)
{
    char *digits = text_extend(out, 2 * size);
    for (size_t i = 0; i < size; i++) {
        digits[2 * i] = hex_digits[bytes[i] >> 4];
        digits[2 * i + 1] = hex_digits[bytes[i] & 15];
    }
}

void text_grouped(GString *out, uint64_t value)
{
    const size_t start = out->len;
    text_unsigned(out, value);
    for (size_t end = out->len; end > start + 3; end -= 3) {
        g_string_insert_c(out, (gssize)(end - 3), ',');
    }
}

void text_duration(GString *out, uint64_t nanoseconds)
{
    if (nanoseconds < 1000) {
        g_string_append_printf(out, "%u ns", (unsigned)nanoseconds);
    } else if (nanoseconds < 1000000) {
        g_string_append_printf(out, "%.2f us", (double)nanoseconds / 1e3);
    } else if (nanoseconds < 1000000000) {
        g_string_append_printf(out, "%.2f ms", (double)nanoseconds / 1e6);
    } else {
        g_string_append_printf(out, "%.2f s", (double)nanoseconds / 1e9);
    }
}

void text_counted(GString *out, uint64_t count, const char *noun)
{
    text_grouped(out, count);
    text_add(out, " ");
    text_add(out, noun);
    if (count != 1) {
        text_add(out, g_str_has_suffix(noun, "s") ? "es" : "s");
    }
}

size_t text_printable_length(const char *text, size_t size)
{
    const uint8_t first = (uint8_t)text[0];
    if (first < 0x80) {
        return first >= ' ' && first != 0x7f;
    }
    const gunichar character = g_utf8_get_char_validated(text, (gssize)MIN(size, 4));
    if (character >= (gunichar)-2 || !g_unichar_isprint(character) || character == 0x2028 || character == 0x2029) {
        return 0;
    }
    return (size_t)g_unichar_to_utf8(character, NULL);
}

static void append_escaped(GString *out, const char *text, size_t size, bool quoted)
{
    static const char special[] = "\n\t\r\"\\\0";
    static const char letters[] = "ntr\"\\0";

    for (size_t i = 0; i < size;) {
        const char *escape = quoted ? memchr(special, text[i], sizeof special - 1) : NULL;
        const size_t length = text_printable_length(text + i, size - i);
        if (escape != NULL) {
            text_add(out, "\\");
            text_bytes(out, &letters[escape - special], 1);
            i++;
        } else if (length == 0) {
            text_add(out, "\\x");
            text_hex(out, (const uint8_t *)text + i++, 1);
        } else {
            text_bytes(out, text + i, length);
            i += length;
        }
    }
}

void text_safe_bytes(GString *out, const char *text, size_t size)
{
    size_t plain = 0;
    while (plain < size && text[plain] >= ' ' && text[plain] < 0x7f) {
        plain++;
    }
    text_bytes(out, text, plain);
    append_escaped(out, text + plain, size - plain, false);
}

void text_safe(GString *out, const char *text)
{
    text_safe_bytes(out, text, strlen(text));
}

void text_quoted(GString *out, const char *text, size_t size)
{
    text_add(out, "\"");
    append_escaped(out, text, size, true);
    text_add(out, "\"");
}

size_t text_width(const GString *out, size_t start)
{
    size_t width = 0;
    bool in_sequence = false;
    for (size_t i = start; i < out->len; i++) {
        const uint8_t byte = (uint8_t)out->str[i];
        if (in_sequence || byte == '\033') {
            in_sequence = byte != 'm';
        } else if ((byte & 0xc0U) != 0x80) {
            width++;
        }
    }
    return width;
}

void text_align_left(GString *out, size_t start, size_t width)
{
    const size_t used = text_width(out, start);
    if (used < width) {
        memset(text_extend(out, width - used), ' ', width - used);
    }
}

void text_align_right(GString *out, size_t start, size_t width)
{
    const size_t length = out->len - start;
    text_align_left(out, start, width);
    const size_t padding = out->len - start - length;
    memmove(out->str + start + padding, out->str + start, length);
    memset(out->str + start, ' ', padding);
}
