/* Matching with `*` and `?`. A byte that is not UTF-8 counts as a character; GLib's patterns abort or overrun on it. */
#ifndef ICHNAEA_BASE_WILDCARD_H
#define ICHNAEA_BASE_WILDCARD_H

#include <stdbool.h>

/* Takes no longer than the product of the two lengths. */
bool wildcard_matches(const char *pattern, const char *text);

#endif
