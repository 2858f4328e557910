/* Events as the lines of `log`, with repeats and the pieces of one memcpy folded. */
#ifndef ICHNAEA_PRINT_LOG_LINES_H
#define ICHNAEA_PRINT_LOG_LINES_H

#include "print/event_text.h"

struct log_style {
    struct event_style events;
    bool raw;   /* fold nothing */
    bool graph; /* nest events inside calls */
    /* These count lines, where an event with its stack is one. */
    uint64_t skipped; /* leave out so many at the start */
    uint64_t most;    /* leave out all after so many, or none if this is 0 */
};

struct log_lines;

struct log_lines *log_lines_create(struct trace *trace, const struct log_style *style, GString *out);
/* Lines appear once it is clear that no later event folds into them. */
void log_lines_add(struct log_lines *lines, const struct event *event);
/* Takes an event from before the first that is added, since under `graph` it may change the indentation. */
void log_lines_pass_over(struct log_lines *lines, const struct event *event);
/* Whether the style's `most` lines have been appended. */
bool log_lines_are_full(const struct log_lines *lines);
/* Appends the last lines, and destroys it. Returns how many lines there were, with those that were left out. */
uint64_t log_lines_finish(struct log_lines *lines);

#endif
