/* The last steps of a recording: sealing the trace, and the lines that sum it up. */
#ifndef ICHNAEA_RECORD_CLOSING_H
#define ICHNAEA_RECORD_CLOSING_H

#include "record/options.h"

/* A trace that cannot be sealed stays raw and readable, and the user is told. False if it cannot even be read. */
bool closing_seal_and_report(const char *path, const struct record_options *options);

#endif
