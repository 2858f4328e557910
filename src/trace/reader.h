/* Reading a trace's events in seq order. Several readers may be open on one trace. */
#ifndef ICHNAEA_TRACE_READER_H
#define ICHNAEA_TRACE_READER_H

#include "trace/trace.h"

/* All zeros lets every event through. An event must pass every part that is set. */
struct event_filter {
    const char *object;   /* as object_is_named takes it */
    const char *field;    /* accesses that overlap it or anything in it; "timeout" or "config.timeout"; may be a glob */
    const char *function; /* anywhere in the stack, as frame_is_function takes it */
    uint32_t kinds;       /* 1 << kind for each; only naming it yields EVENT_CONTENTS */
    bool changes;
    bool freed; /* accesses after a free */
    uint32_t pid;
    uint32_t tid;
    uint64_t from; /* seq, inclusive */
    uint64_t to;   /* seq, inclusive */
};

struct event_reader;

/* `filter` may be NULL. Its strings must outlive the reader. Long reads show progress on a terminal. */
struct event_reader *event_reader_create(struct trace *trace, const struct event_filter *filter);
void event_reader_destroy(struct event_reader *reader);

/* NULL at the end. */
const struct event *event_reader_next(struct event_reader *reader);
/* Goes on, forwards or backwards, from the first event whose seq is at least this. Costs up to one block. */
void event_reader_seek(struct event_reader *reader, uint64_t seq);

/* Whether a filter's object, function and kinds leave any of a --count row; if so, `kept` is what they leave. */
bool event_filter_count(const struct event_filter *filter, const struct access_count *count, struct access_count *kept);

#endif
