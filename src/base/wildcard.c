#include "base/wildcard.h"

#include <glib.h>

static size_t character_length(const char *text)
{
    const bool is_valid = g_utf8_get_char_validated(text, -1) < (gunichar)-2;
    return is_valid ? (size_t)(g_utf8_next_char(text) - text) : 1;
}

bool wildcard_matches(const char *pattern, const char *text)
{
    /* On a mismatch, it is enough to backtrack to the last star and let it match one more character. */
    const char *after_star = NULL;
    const char *star_end = NULL;
    while (*text != '\0') {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
        } else if (*pattern == '?') {
            pattern++;
            text += character_length(text);
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star != NULL) {
            pattern = after_star;
            star_end += character_length(star_end);
            text = star_end;
        } else {
            return false;
        }
    }
    while (*pattern == '*') {
        pattern++;
    }
    return *pattern == '\0';
}
