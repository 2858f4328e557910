/* A tally's accesses, summed by site, object, field or thread. */
#ifndef ICHNAEA_ANALYSIS_GROUPING_H
#define ICHNAEA_ANALYSIS_GROUPING_H

#include "analysis/counts.h"

enum grouping { GROUP_BY_SITE, GROUP_BY_OBJECT, GROUP_BY_FIELD, GROUP_BY_THREAD };

struct group {
    char *label; /* the site, object, field or thread; safe for a terminal */
    struct counts counts;
    const struct tally_entry *example; /* NULL for an object that was never touched */
    const char *object;                /* NULL by thread */
    const struct field *field;         /* only by field */
    GHashTable *fields;                /* sets of strings: what the accesses touched, */
    GHashTable *writers;               /* the functions that made them, */
    GHashTable *readers;
    GHashTable *through; /* and the library functions and system calls that those went through */
};

/* Returns an array that owns its groups, busiest first. A site has a group for each object that it touches. By object,
 * those that `filter` names have one even if nothing touched them. */
GPtrArray *groups_create(const struct tally *tally, enum grouping grouping, const struct event_filter *filter);

/* One of a group's sets as a sorted list that ends with NULL. Free only the list. */
const char **group_sorted(GHashTable *set);

#endif
