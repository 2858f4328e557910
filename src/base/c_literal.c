#include "base/c_literal.h"

#include <glib.h>
#include <string.h>

static const char too_large[] = "this number is too large";

static bool is_digit(char letter, unsigned base)
{
    return (unsigned)g_ascii_xdigit_value(letter) < base;
}

static unsigned take_base(const char **at)
{
    if (**at != '0') {
        return 10;
    }
    const char letter = g_ascii_tolower((*at)[1]);
    const unsigned base = letter == 'x' ? 16 : letter == 'b' ? 2 : 8;
    *at += base != 8 || letter == 'o' ? 2 : 0;
    return base;
}

/* Returns whether the suffix makes the number unsigned. */
static bool take_suffix(const char **at)
{
    static const char *const suffixes[] = {"ull", "llu", "ul", "lu", "ll", "uz", "zu", "u", "l", "z"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        if (g_ascii_strncasecmp(*at, suffixes[i], strlen(suffixes[i])) == 0) {
            *at += strlen(suffixes[i]);
            return strchr(suffixes[i], 'u') != NULL;
        }
    }
    return false;
}

const char *c_literal_integer(const char **at, struct c_integer *integer)
{
    const char *start = *at;
    const unsigned base = take_base(at);
    if (!is_digit(**at, MAX(base, 10))) {
        return base == 16 ? "expected hex digits" : "expected digits";
    }
    unsigned __int128 value = 0;
    for (; is_digit(**at, base); *at += (*at)[1] == '\'' && is_digit((*at)[2], base) ? 2 : 1) {
        const unsigned digit = (unsigned)g_ascii_xdigit_value(**at);
        if (value > (~(unsigned __int128)0 - digit) / base) {
            *at = start;
            return too_large;
        }
        value = value * base + digit;
    }
    if (g_ascii_isdigit(**at)) {
        return base == 2 ? "a binary number has only the digits 0 and 1"
                         : "a leading 0 makes a number octal, as in C, so it has no digit 8 or 9";
    }
    *integer = (struct c_integer){value, !take_suffix(at) && base == 10};
    return NULL;
}

const char *c_literal_u64(const char **at, uint64_t *value)
{
    const char *start = *at;
    struct c_integer integer = {0};
    const char *complaint = c_literal_integer(at, &integer);
    if (complaint == NULL && integer.value > UINT64_MAX) {
        *at = start;
        return too_large;
    }
    *value = (uint64_t)integer.value;
    return complaint;
}

static bool take_digits(const char **at, unsigned base, unsigned least, unsigned most, uint32_t *value)
{
    unsigned count = 0;
    for (*value = 0; count < most && is_digit(**at, base); count++) {
        *value = *value * base + (unsigned)g_ascii_xdigit_value(*(*at)++);
    }
    return count >= least;
}

/* What follows a backslash. */
static bool take_escape(const char **at, uint32_t *value)
{
    static const char letters[] = "abefnrtv\\'\"?";
    static const char meanings[] = "\a\b\033\f\n\r\t\v\\'\"?";
    const char letter = **at;
    if (letter == '\0' || is_digit(letter, 8)) {
        return take_digits(at, 8, 1, 3, value);
    }
    ++*at;
    if (letter == 'x' || letter == 'u' || letter == 'U') {
        const unsigned most = letter == 'u' ? 4 : 8;
        return take_digits(at, 16, letter == 'x' ? 1 : most, most, value);
    }
    const char *known = strchr(letters, letter);
    *value = known != NULL ? (uint32_t)meanings[known - letters] : 0;
    return known != NULL;
}

const char *c_literal_character(const char **at, int64_t *value)
{
    const size_t prefix = g_str_has_prefix(*at, "u8") ? 2 : **at == 'L' || **at == 'u' || **at == 'U';
    *at += prefix;
    if (**at != '\'' || (*at)[1] == '\0' || ((*at)[1] == '\'' && (*at)[2] != '\'')) {
        return "expected a character between single quotes";
    }
    ++*at;
    uint32_t code = (unsigned char)**at;
    bool is_byte = prefix == 0;
    if (code == '\\' && strcmp(*at, "\\'") != 0) {
        ++*at;
        is_byte = is_byte && g_ascii_tolower(**at) != 'u';
        if (!take_escape(at, &code) || (is_byte && code > UINT8_MAX)) {
            return "C has no such escape for a character";
        }
    } else if (code >= 0x80 && g_utf8_get_char_validated(*at, -1) < (gunichar)-2) {
        code = g_utf8_get_char(*at);
        *at = g_utf8_next_char(*at);
        is_byte = false;
    } else {
        ++*at;
    }
    if (**at != '\'') {
        return "expected the closing quote after one character";
    }
    ++*at;
    *value = is_byte && code > INT8_MAX ? (int64_t)code - (UINT8_MAX + 1) : code;
    return NULL;
}
