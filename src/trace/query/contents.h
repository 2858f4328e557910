/* What an object held at one moment, and who had last written each byte. */
#ifndef ICHNAEA_TRACE_QUERY_CONTENTS_H
#define ICHNAEA_TRACE_QUERY_CONTENTS_H

#include "trace/model/trace.h"

struct byte_writer {
    uint64_t seq;
    uint64_t time_ns;
    enum event_kind kind; /* write, update or unseen */
    uint16_t via;
    const struct thread *thread;
    const struct stack *stack;
};

struct object_contents {
    const struct thread *thread; /* of the last event on the object, whose process's copy this is; NULL if none */
    uint32_t size;               /* the object's, up to TRACE_MAX_SNAPSHOT_BYTES */
    uint8_t *bytes;
    uint8_t *known; /* a flag for each of `bytes`: 0 where the trace does not give its value */
    struct writer_map *writers;
};

/* Replays up to and including event `seq`; UINT64_MAX means the end. After a fork each process has its own copy:
 * this takes that of `pid`, or with 0 that of the process which last touched the object. */
struct object_contents *object_contents_at(struct trace *trace, const struct object *object, uint64_t seq,
                                           uint32_t pid);
void object_contents_destroy(struct object_contents *contents);

bool object_contents_known(const struct object_contents *contents, uint32_t offset, uint32_t size);

struct leaf;
/* The last recorded store to a leaf, or NULL. A bitfield goes to the last store that changed it, if one did. */
const struct byte_writer *object_contents_writer(const struct object_contents *contents, const struct leaf *leaf);

#endif
