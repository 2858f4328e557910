/* A hash index in the trace, through which processes find one another's meta records. */
#ifndef ICHNAEA_RUNTIME_LOG_INDEX_H
#define ICHNAEA_RUNTIME_LOG_INDEX_H

#include "format/meta.h"

#include <stdbool.h>
#include <stddef.h>

typedef bool index_match(const void *record, const void *wanted);

/* The record of that type which matches `wanted`. If there is none, a copy of `wanted` is added. NULL if the trace is
 * full. Such records have `index_next` as their second word. */
void *index_intern(enum meta_type type, uint64_t hash, const void *wanted, size_t size, index_match *matches);

#endif
