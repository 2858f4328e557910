/* Identifying a file from its first bytes: whether it is a trace, and whether raw or sealed. */
#ifndef ICHNAEA_TRACE_STORE_IDENTIFY_H
#define ICHNAEA_TRACE_STORE_IDENTIFY_H

#include "base/byte_source.h"
#include "format/header.h"

/* `name` is for the message. */
bool trace_identify(const struct byte_source *source, const char *name, enum trace_layout *layout, GError **error);

/* Opens the file too. On failure nothing is left open. */
bool trace_open_and_identify(struct byte_source *source, const char *path, enum trace_layout *layout, GError **error);

/* Registers, system calls and machine code in a trace are its architecture's. trace_identify makes this check for a raw
 * trace only, since a sealed one names its architecture in its summary. */
bool trace_check_architecture(uint32_t architecture, const char *name, GError **error);

#endif
