/* The processes that were killed by a signal, and where each was at the time. */
#ifndef ICHNAEA_TRACE_QUERY_DEATHS_H
#define ICHNAEA_TRACE_QUERY_DEATHS_H

#include "trace/model/trace.h"

struct death {
    const struct trace_process *process;
    bool is_program; /* the process that was started or attached to */
    int signal;
    bool presumed;             /* the process vanished with no recorded signal, so SIGKILL is assumed */
    uint32_t tid;              /* the thread that received the signal, or 0 */
    const struct stack *stack; /* NULL if unknown */
    bool has_address;          /* of a fault */
    uint64_t address;
};

/* Returns an array of struct death, in the order of trace_processes. */
GArray *deaths_find(struct trace *trace);

/* Whether the signal is a fault or an abort, and not one that asks a process to end. */
bool death_is_crash(const struct death *death);

/* "SIGSEGV", or "SIG34" for one that has no name. */
char *signal_name(int number);

#endif
