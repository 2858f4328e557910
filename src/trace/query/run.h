/* What tells one recording from the others of a campaign: its id, and how its program ended. */
#ifndef ICHNAEA_TRACE_QUERY_RUN_H
#define ICHNAEA_TRACE_QUERY_RUN_H

#include "trace/model/trace.h"

/* A UUID, which is the same for the raw and the sealed trace of a recording. Free it. */
char *trace_run_id(const struct trace *trace);

enum run_outcome { OUTCOME_UNKNOWN, OUTCOME_PASSED, OUTCOME_FAILED };

struct run_end {
    enum run_outcome outcome;
    char text[16]; /* "exit 3", "SIGSEGV", "running", "detached" or "unknown" */
};

/* The end of the process that was started or attached to. Its children do not count. */
struct run_end trace_run_end(struct trace *trace);

#endif
