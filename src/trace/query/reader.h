/* Reading a trace's events in seq order. Several readers may be open on one trace. */
#ifndef ICHNAEA_TRACE_QUERY_READER_H
#define ICHNAEA_TRACE_QUERY_READER_H

#include "trace/model/source_lines.h"
#include "trace/model/trace.h"

/* All zeros lets every event through. An event must pass every part that is set, and passes a list by matching any of
 * its items. Lists end with NULL or 0. */
struct event_filter {
    const char *const *objects;                /* as object_is_named takes them */
    const char *const *fields;                 /* accesses that overlap one; "timeout", "config.timeout" or a glob */
    const char *const *functions;              /* anywhere in the stack, as frame_is_function takes them */
    const struct source_lines *lines;          /* anywhere in the stack; the list ends with one that has no file */
    const struct source_lines *function_lines; /* further items of `functions`, which must not be NULL then */
    uint32_t kinds;                            /* 1 << kind for each; only naming it yields EVENT_CONTENTS */
    bool changes;
    bool freed;   /* accesses after a free */
    bool outside; /* writes outside a block; with `freed`, either */
    const uint32_t *pids;
    const uint32_t *tids;
    uint64_t from; /* seq, inclusive */
    uint64_t to;   /* seq, inclusive */
};

bool event_filter_has_object(const struct event_filter *filter, const struct object *object);
bool event_filter_has_pid(const struct event_filter *filter, uint32_t pid);
/* Whether it leaves out any events of the objects that it names. */
bool event_filter_narrows_objects(const struct event_filter *filter);

struct event_reader;

/* `filter` may be NULL. Its strings must outlive the reader. Long reads show progress on a terminal. */
struct event_reader *event_reader_create(struct trace *trace, const struct event_filter *filter);
void event_reader_destroy(struct event_reader *reader);

/* NULL at the end. */
const struct event *event_reader_next(struct event_reader *reader);
/* Moves, forwards or backwards, to the first event whose seq is at least this. Costs up to one block of decoding. */
void event_reader_seek(struct event_reader *reader, uint64_t seq);

/* Whether an event, which may be another reader's, passes the reader's filter. */
bool event_reader_selects(struct event_reader *reader, const struct event *event);

/* Whether any of a --count row passes the filter's objects, functions, lines and kinds. If so, `kept` is the part that
 * does. */
bool event_filter_count(const struct event_filter *filter, const struct access_count *count, struct access_count *kept);

#endif
