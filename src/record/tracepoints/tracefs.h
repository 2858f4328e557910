/* The kernel's tracepoints as tracefs describes them. It is only read. */
#ifndef ICHNAEA_RECORD_TRACEPOINTS_TRACEFS_H
#define ICHNAEA_RECORD_TRACEPOINTS_TRACEFS_H

#include "base/error.h"

#include <stdint.h>

struct tracepoints;

/* Selects those that the SYSTEM:EVENT globs match. Fails, with the remedy, if tracefs is not mounted or not readable,
 * or if a glob matches nothing. */
struct tracepoints *tracepoints_select(const char *const *patterns, GError **error);
void tracepoints_destroy(struct tracepoints *tracepoints);

unsigned tracepoints_count(const struct tracepoints *tracepoints);
uint64_t tracepoints_id(const struct tracepoints *tracepoints, unsigned index);
char *tracepoints_name(const struct tracepoints *tracepoints, unsigned index);

/* Appends a sample in the form of kernel_record.strings. False if it is not from a selected tracepoint. */
bool tracepoints_decode(const struct tracepoints *tracepoints, const uint8_t *sample, size_t size, GString *out);

#endif
