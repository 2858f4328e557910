/* Choosing which values of a long access to show, so that those left out can be inferred from them. */
#ifndef ICHNAEA_PRINT_OUTLINE_H
#define ICHNAEA_PRINT_OUTLINE_H

#include "print/progression.h"

/* A leaf, or as much of a long one as is shown at once. */
struct outline_item {
    uint32_t offset; /* in the object */
    uint32_t size;
    uint32_t leaf; /* its place among the leaves that the access covers, from 0 */
    bool continues_leaf;
    bool shown;
    struct sample sample;
};

/* The outline_items of an access that has values, in order. `fields` is NULL, or lists the only ones wanted. */
GArray *outline_create(const struct event *access, bool only_changes, const char *const *fields);

/* The room that the item takes on a line, where a number takes 1. */
static inline unsigned outline_item_width(const struct outline_item *item)
{
    return !item->shown ? 0 : item->continues_leaf ? 4 : 1;
}

/* If the items do not fit one line, shows only the first few leaves, the last, and the extremes. */
void outline_fit_line(GArray *outline);

#endif
