/* What the commands that read a trace share: their options, opening it, and ending. */
#ifndef ICHNAEA_CLI_READING_H
#define ICHNAEA_CLI_READING_H

#include "base/output.h"
#include "cli/filter_options.h"

enum reading_option {
    READING_INPUT = 1U << 0,   /* -i FILE, or a last operand */
    READING_JSON = 1U << 1,    /* --json */
    READING_FILTERS = 1U << 2, /* --object, --field, --kind and the other filters */
    READING_PAGER = 1U << 3,   /* pages text on a terminal; --no-pager */
    READING_TYPES = 1U << 4,   /* --as, which READING_FILTERS has too */
    READING_PLACES = 1U << 5,  /* of the filters, only --object and --field */
    READING_COLOUR = 1U << 6,  /* --color */
};

/* The texts are as in struct syntax. */
struct reading_syntax {
    const char *operands; /* for the usage line, without the trace: "OBJECT", or NULL */
    int operand_count;
    int optional_operands; /* that many more may follow */
    const char *summary;
    const char *examples;
    const char *statuses;        /* NULL if the only ones are 0 for success and 2 for an error */
    unsigned options;            /* enum reading_option */
    const GOptionEntry *entries; /* the command's own, or NULL */
};

struct reading {
    char *input;
    gboolean json;
    bool paged;
    bool lazy; /* set before reading_open by a command that states no verdict, and must start quickly */
    struct event_filter filter;
    char **operands;
    char **types;         /* OBJECT=TYPE[+OFFSET] */
    struct trace *trace;  /* after reading_open */
    struct output output; /* after reading_start_output */
    struct filter_options filter_options;
    size_t warnings_shown;
};

/* Each of these prints its own error and returns false; then return reading_finish(reading, EXIT_ERROR).
 * --help prints and exits. */
bool reading_parse(struct reading *reading, const struct reading_syntax *syntax, int argc, char **argv);
/* Opens `input` and prints its warnings. An --object, --field or --line that the trace lacks is an error. */
bool reading_open(struct reading *reading);
/* Another trace, which the caller closes. NULL after printing the error. */
struct trace *reading_open_path(const char *path);

/* Starts the pager if there is to be one, so call it after the errors that can be foreseen. */
struct output *reading_start_output(struct reading *reading);

/* Ends the output, prints warnings that reading turned up, frees everything, and returns the exit status. */
int reading_finish(struct reading *reading, int status);

#endif
