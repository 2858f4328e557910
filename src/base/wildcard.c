#include "base/wildcard.h"

#include <stddef.h>

/* A character is any byte with the UTF-8 continuation bytes that follow it, so this never passes the NUL. */
static const char *past_one(const char *text, bool by_character)
{
    do {
        text++;
    } while (by_character && ((unsigned char)*text & 0xc0U) == 0x80U);
    return text;
}

static bool matches(const char *pattern, const char *text, bool by_character)
{
    /* On a mismatch, it is enough to backtrack to the last star and let it match one more. */
    const char *after_star = NULL;
    const char *star_end = NULL;
    while (*text != '\0') {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
        } else if (*pattern == *text || *pattern == '?') {
            text = *pattern == '?' ? past_one(text, by_character) : text + 1;
            pattern++;
        } else if (after_star != NULL) {
            pattern = after_star;
            text = star_end = past_one(star_end, by_character);
        } else {
            return false;
        }
    }
    while (*pattern == '*') {
        pattern++;
    }
    return *pattern == '\0';
}

bool wildcard_matches(const char *pattern, const char *text)
{
    return matches(pattern, text, true);
}

bool wildcard_matches_bytes(const char *pattern, const char *text)
{
    return matches(pattern, text, false);
}
