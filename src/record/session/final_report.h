/* The last steps of a recording: sealing the trace, and the lines that sum it up. */
#ifndef ICHNAEA_RECORD_SESSION_FINAL_REPORT_H
#define ICHNAEA_RECORD_SESSION_FINAL_REPORT_H

#include "record/interface/options.h"
#include "trace/store/seal.h"

struct final_report {
    const char *path;
    const struct record_options *options;
    bool has_predecessor;      /* there was an earlier trace, so FILE.old exists */
    bool replaced_empty_trace; /* the earlier trace was empty, so FILE.old is an older one */
};

/* If the trace cannot be sealed, it stays raw and readable, with a warning. Returns false if it cannot even be read.
 * Takes ownership of `background_seal`, which may be NULL. */
bool final_report_seal_and_print(const struct final_report *report, struct background_seal *background_seal);

/* For a trace that will not be kept: says only which processes a signal ended. */
void final_report_print_deaths(const char *path);

#endif
