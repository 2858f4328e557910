/* The command line of `record`. */
#ifndef ICHNAEA_CLI_RECORD_ARGUMENTS_H
#define ICHNAEA_CLI_RECORD_ARGUMENTS_H

#include "base/error.h"
#include "record/interface/options.h"

enum record_list {
    LIST_WATCHES,
    LIST_BREAKS,
    LIST_ALLOC_SITES,
    LIST_WATCH_TYPES,
    LIST_ALLOC_TYPES,
    LIST_TYPES,
    LIST_FRAMES,
    LIST_ALLOCATORS,
    LIST_DEALLOCATORS,
    LIST_IGNORED,
    LIST_PROBES,
    LIST_CALLS,
    LIST_KERNEL_EVENTS,
    LIST_DEBUG_DIRS,
    LIST_COUNT
};

struct record_arguments {
    struct record_options options;
    char **untyped;               /* where the --as of the latest -w or --alloc goes, or NULL */
    GHashTable *given;            /* from the name of each option that was given to its last value */
    GPtrArray *lists[LIST_COUNT]; /* `options` points into these and the next two */
    GArray *pids;
    GPtrArray *command;
};

/* Call record_arguments_deinit whether or not it succeeds. --help prints and exits. */
bool record_arguments_parse(struct record_arguments *arguments, int argc, char **argv, GError **error);
void record_arguments_deinit(struct record_arguments *arguments);

#endif
