/* The stacks that a page refers to, numbered as they are first asked for, with their frames and source lines. */
#ifndef ICHNAEA_EXPORT_HTML_STACK_TABLE_H
#define ICHNAEA_EXPORT_HTML_STACK_TABLE_H

#include "trace/model/trace.h"

/* Numbers pointers from 0. */
struct numbering {
    GPtrArray *items;
    GHashTable *numbers;
};

void numbering_init(struct numbering *numbering);
void numbering_deinit(struct numbering *numbering);
unsigned numbering_of(struct numbering *numbering, const void *item);

/* The members "stacks" and "frames" of an open object. */
void stack_table_append_json(GString *out, struct trace *trace, const struct numbering *stacks);

#endif
