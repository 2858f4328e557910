/* What the user asked `record` for. Lists are NULL-terminated and never NULL. The strings belong to the caller. */
#ifndef ICHNAEA_RECORD_INTERFACE_OPTIONS_H
#define ICHNAEA_RECORD_INTERFACE_OPTIONS_H

#include "format/header.h"

#include <stdbool.h>

/* The exit status of `record` when it is the recording that fails, and not the program. */
#define RECORD_FAILED_STATUS 125

struct record_options {
    struct trace_config config;
    const char *output; /* as typed, perhaps with %p */
    uint64_t max_size;
    const uint32_t *pids; /* to attach to, ending with 0; or NULL */
    int64_t duration_us;  /* or 0 */
    bool live;
    bool paused;
    bool quiet;
    bool all;
    bool holders;

    const char *const *watches;
    const char *const *breaks;
    const char *const *alloc_sites;
    const char *const *watch_types; /* for each of the watches, its --as or "" */
    const char *const *alloc_types; /* likewise */
    const char *const *types;
    const char *const *frames;
    const char *const *allocators;
    const char *const *deallocators;
    const char *const *ignored;
    const char *const *probes;
    const char *const *calls;
    const char *const *kernel_events;
    const char *const *debug_dirs;
    const char *const *command;
};

#endif
