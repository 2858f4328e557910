/* Events as the lines of `log`, with repeats and the pieces of one memcpy folded. */
#ifndef ICHNAEA_TRACE_STORY_H
#define ICHNAEA_TRACE_STORY_H

#include "trace/event_text.h"

struct story_style {
    struct event_style events;
    bool raw;   /* fold nothing */
    bool graph; /* nest events inside calls */
};

struct story;

struct story *story_create(struct trace *trace, const struct story_style *style, GString *out);
/* Lines appear once it is clear that no later event folds into them. */
void story_add(struct story *story, const struct event *event);
/* Appends the last lines, and destroys it. */
void story_finish(struct story *story);

#endif
