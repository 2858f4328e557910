/* The last steps of a recording: sealing the trace, and the lines that sum it up. */
#ifndef ICHNAEA_RECORD_SESSION_FINAL_REPORT_H
#define ICHNAEA_RECORD_SESSION_FINAL_REPORT_H

#include "record/interface/options.h"
#include "trace/store/seal.h"

struct final_report {
    const char *path;
    const struct record_options *options;
    bool has_predecessor;      /* so there is a FILE.old */
    bool replaced_empty_trace; /* and it was there before */
};

/* A trace that cannot be sealed stays raw and readable, and the user is told. False if it cannot even be read.
 * It takes over `background_seal`, which may be NULL. */
bool final_report_seal_and_print(const struct final_report *report, struct background_seal *background_seal);

/* For a trace that will not be kept: says only which processes a signal ended. */
void final_report_print_deaths(const char *path);

#endif
