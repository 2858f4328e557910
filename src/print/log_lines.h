/* Events as the lines of `log`, with repeats and the pieces of one memcpy folded. */
#ifndef ICHNAEA_PRINT_LOG_LINES_H
#define ICHNAEA_PRINT_LOG_LINES_H

#include "print/event_text.h"

struct log_style {
    struct event_style events;
    bool raw;   /* fold nothing */
    bool graph; /* nest events inside calls */
};

struct log_lines;

struct log_lines *log_lines_create(struct trace *trace, const struct log_style *style, GString *out);
/* Lines appear once it is clear that no later event folds into them. */
void log_lines_add(struct log_lines *lines, const struct event *event);
/* Appends the last lines, and destroys it. */
void log_lines_finish(struct log_lines *lines);

#endif
