/* Matching with `*` and `?`, byte by byte. GLib's patterns abort or overrun on text that is not UTF-8. */
#ifndef ICHNAEA_BASE_WILDCARD_H
#define ICHNAEA_BASE_WILDCARD_H

#include <stdbool.h>

/* Takes no longer than the product of the two lengths. */
bool wildcard_matches(const char *pattern, const char *text);

#endif
