/* Telling traces from other files, and raw from sealed. */
#ifndef ICHNAEA_TRACE_PREAMBLE_H
#define ICHNAEA_TRACE_PREAMBLE_H

#include "base/byte_source.h"
#include "format/header.h"

/* `name` is for the message. */
bool preamble_read(const struct byte_source *source, const char *name, enum trace_layout *layout, GError **error);

/* Opens the file too. On failure nothing is left open. */
bool preamble_open(struct byte_source *source, const char *path, enum trace_layout *layout, GError **error);

#endif
