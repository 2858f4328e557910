/* The kernel's tracepoints as tracefs describes them. It is only read. */
#ifndef ICHNAEA_RECORD_TRACEPOINTS_TRACEFS_H
#define ICHNAEA_RECORD_TRACEPOINTS_TRACEFS_H

#include "base/error.h"

#include <stdint.h>

struct tracepoints;

/* Those that the SYSTEM:EVENT globs match. Fails, with the remedy, without tracefs, the right to read it, or a match.
 */
struct tracepoints *tracepoints_select(const char *const *patterns, GError **error);
void tracepoints_destroy(struct tracepoints *tracepoints);

unsigned tracepoints_count(const struct tracepoints *tracepoints);
uint64_t tracepoints_id(const struct tracepoints *tracepoints, unsigned index);
char *tracepoints_name(const struct tracepoints *tracepoints, unsigned index);

/* Appends a sample as kernel_record.strings. False if it is none of these. */
bool tracepoints_decode(const struct tracepoints *tracepoints, const uint8_t *sample, size_t size, GString *out);

#endif
