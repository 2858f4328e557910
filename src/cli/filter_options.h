/* The options that select events. One that is given twice selects either value. */
#ifndef ICHNAEA_CLI_FILTER_OPTIONS_H
#define ICHNAEA_CLI_FILTER_OPTIONS_H

#include "trace/query/reader.h"

/* The filters as typed, and the memory that an event_filter made of them points to. */
struct filter_options {
    char **objects;
    char **fields;
    char **kinds;
    gboolean changes;
    gboolean freed;
    gboolean outside;
    char **functions;
    char **lines;
    char **pids;
    char **tids;
    char **from;
    char **to;
    GPtrArray *function_names;
    GArray *function_ranges;
    GArray *line_ranges;
    uint32_t *pid_numbers;
    uint32_t *tid_numbers;
};

/* Appends GOptionEntry items that fill in `options`: all, or only --object and --field. */
void filter_options_add(struct filter_options *options, GArray *entries, bool only_places);
bool filter_options_read(struct filter_options *options, struct event_filter *filter, GError **error);
void filter_options_deinit(struct filter_options *options);

/* The values of the option "pid" or "tid" as a list for an event_filter. Free it, also after an error. */
bool filter_parse_ids(const char *option, char *const *texts, uint32_t **ids, GError **error);

#endif
