/* Lengths of time, as people type them. */
#ifndef ICHNAEA_BASE_DURATION_H
#define ICHNAEA_BASE_DURATION_H

#include <stdint.h>

/* Reads 500ms, 1.5s, 2m or 1h30m; a bare number is seconds. Returns microseconds, or 0 unless the text is a time of
 * more than zero and less than 68 years. */
int64_t duration_parse(const char *text);

#endif
