#include "runtime/base/text.h"

#include "format/fnv.h"

const char *text_after(const char *text, const char *prefix)
{
    for (; *prefix != '\0'; text++, prefix++) {
        if (*text != *prefix) {
            return NULL;
        }
    }
    return text;
}

bool text_equal(const char *a, const char *b)
{
    const char *rest = text_after(a, b);
    return rest != NULL && *rest == '\0';
}

bool text_contains(const char *text, const char *part)
{
    while (*text != '\0' && text_after(text, part) == NULL) {
        text++;
    }
    return *text != '\0';
}

uint64_t text_hash(uint64_t seed, const char *text)
{
    return fnv_add_byte(fnv_add_text(seed ^ FNV_START, text), 0);
}

static const char *digits_of(uint64_t number, unsigned base, unsigned width, char buffer[static 24])
{
    char *digit = &buffer[23];
    *digit = '\0';
    for (unsigned written = 0; number != 0 || written < width; written++, number /= base) {
        *--digit = "0123456789abcdef"[number % base];
    }
    return digit;
}

size_t text_vformat(char *out, size_t size, const char *format, va_list arguments)
{
    size_t length = 0;
    while (*format != '\0' && length + 1 < size) {
        if (*format != '%') {
            out[length++] = *format++;
            continue;
        }
        format++;
        const unsigned width = *format == '0' ? (unsigned)text_number(&format, 10) : 1;
        char buffer[24];
        const char *piece;
        if (*format == 's') {
            piece = va_arg(arguments, const char *);
        } else if (*format == 'l') {
            format++;
            piece = digits_of(va_arg(arguments, uint64_t), *format == 'x' ? 16 : 10, width, buffer);
        } else {
            piece = digits_of(va_arg(arguments, unsigned), 10, width, buffer);
        }
        format++;
        while (*piece != '\0' && length + 1 < size) {
            out[length++] = *piece++;
        }
    }
    out[length] = '\0';
    return length;
}

size_t text_format(char *out, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t length = text_vformat(out, size, format, arguments);
    va_end(arguments);
    return length;
}

uint64_t text_number(const char **cursor, unsigned base)
{
    for (uint64_t number = 0;; (*cursor)++) {
        const char letter = **cursor;
        if (letter >= '0' && letter <= '9') {
            number = number * base + (uint64_t)(letter - '0');
        } else if (base == 16 && letter >= 'a' && letter <= 'f') {
            number = number * base + (uint64_t)(letter - 'a' + 10);
        } else {
            return number;
        }
    }
}
