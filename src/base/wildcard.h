/* Matching with `*` and `?`. GLib's patterns abort or overrun on text that is not UTF-8. */
#ifndef ICHNAEA_BASE_WILDCARD_H
#define ICHNAEA_BASE_WILDCARD_H

#include <stdbool.h>

/* `?` matches one character of UTF-8. This takes no longer than the product of the two lengths. */
bool wildcard_matches(const char *pattern, const char *text);
/* The same, but `?` matches one byte, as it does in a policy. */
bool wildcard_matches_bytes(const char *pattern, const char *text);

#endif
