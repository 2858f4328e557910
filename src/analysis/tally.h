/* One pass over a trace that counts alike events. Reports, diffs, flame graphs and the viewer's tables read it. */
#ifndef ICHNAEA_ANALYSIS_TALLY_H
#define ICHNAEA_ANALYSIS_TALLY_H

#include "analysis/races/races.h"
#include "trace/query/reader.h"

/* The events that agree in the first seven members. Watches and unwatches have no entries. */
struct tally_entry {
    enum event_kind kind;
    uint16_t via;
    const struct stack *stack;
    const struct thread *thread;    /* NULL under --count */
    const struct field_set *fields; /* of an access; else NULL */
    const char *name;               /* of any other event; else NULL */
    const char *failure;            /* how a call failed: "ENOENT", "NULL" and the like; else NULL */

    const struct object_class *class; /* of the first access */
    const char *path;                 /* of the first system call, or NULL */
    uint64_t count;
    uint64_t first_seq; /* 0 under --count */
    uint64_t total_ns;
    uint64_t longest_ns;
};

struct tally_moment {
    uint64_t seq;
    uint64_t time_ns;
};

struct tally {
    struct trace *trace;
    GPtrArray *entries; /* in order of first occurrence */
    const struct race_results *races;
    uint64_t events;
    struct tally_moment first;
    struct tally_moment last;

    struct races *analysis;
    struct field_map *field_map;
    GHashTable *entry_set;
    GStringChunk *strings;
};

/* `filter` may be NULL. */
struct tally *tally_create(struct trace *trace, const struct event_filter *filter, enum field_view view);
void tally_destroy(struct tally *tally);

static inline bool trace_only_counts(const struct trace *trace)
{
    return (trace_summary(trace)->config.options & OPTION_COUNT) != 0;
}

/* `kind` is a read, a write or an update. */
static inline uint64_t access_count_of(const struct access_count *count, enum event_kind kind)
{
    const uint64_t by_kind[] = {
        [EVENT_READ] = count->reads, [EVENT_WRITE] = count->writes, [EVENT_UPDATE] = count->updates};
    return by_kind[kind];
}

/* False, with an error, if the trace holds only counts and the filter asks for what they do not tell. */
bool tally_check_filter(const struct trace *trace, const struct event_filter *filter, GError **error);

#endif
