#include "base/wildcard.h"

#include <stddef.h>

bool wildcard_matches(const char *pattern, const char *text)
{
    /* On a mismatch, it is enough to backtrack to the last star and let it match one more byte. */
    const char *after_star = NULL;
    const char *star_end = NULL;
    while (*text != '\0') {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
        } else if (*pattern == *text || *pattern == '?') {
            pattern++;
            text++;
        } else if (after_star != NULL) {
            pattern = after_star;
            text = ++star_end;
        } else {
            return false;
        }
    }
    while (*pattern == '*') {
        pattern++;
    }
    return *pattern == '\0';
}
