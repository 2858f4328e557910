/* Records a program that we start ourselves, and everything that it starts. */
#ifndef ICHNAEA_RECORD_LAUNCH_LAUNCH_H
#define ICHNAEA_RECORD_LAUNCH_LAUNCH_H

#include "base/error.h"
#include "record/interface/options.h"

struct launch_result {
    int status;    /* the program's exit status, or 128+N after signal N */
    bool recorded; /* false, with the reason printed, if it ran but the recording failed */
};

/* Opens /dev/null on any of descriptors 0 to 2 that is closed, so that none of our files lands there. These close on
 * exec, so the program still finds them closed. */
void launch_fill_standard_streams(void);

/* False if the program never started. Takes over the process's signals, standard input and standard output. */
bool launch_and_record(const struct record_options *options, struct launch_result *result, GError **error);

#endif
