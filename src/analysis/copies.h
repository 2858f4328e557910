/* Which objects a name means at one moment. A name may have many, and after a fork each process has its own copy. */
#ifndef ICHNAEA_ANALYSIS_COPIES_H
#define ICHNAEA_ANALYSIS_COPIES_H

#include "trace/model/trace.h"

struct object_copy {
    uint64_t key;
    const struct object *object;
    uint32_t pid;      /* 0 for shared memory */
    uint64_t last_seq; /* when it was last touched or watched */
    bool ended;        /* its life was over by then, and not just because the program had ended */
};

/* Returns an array that owns the copies as of event `seq`, the most recently touched first. Ended ones are left out,
 * unless all are or event `seq` is about one. `pids` is as in an event_filter. */
GPtrArray *copies_at(struct trace *trace, const char *pattern, uint64_t seq, const uint32_t *pids);

#endif
