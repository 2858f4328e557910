/* The last steps of a recording: sealing the trace, and the lines that sum it up. */
#ifndef ICHNAEA_RECORD_CLOSING_H
#define ICHNAEA_RECORD_CLOSING_H

#include "record/options.h"
#include "trace/seal.h"

/* A trace that cannot be sealed stays raw and readable, and the user is told. False if it cannot even be read.
 * It takes over `head_start`, which may be NULL. */
bool closing_seal_and_report(const char *path, struct head_start *head_start, const struct record_options *options);

#endif
