/* The sealer's work on a running recording: replaying batches, writing checkpoints and handing chunks back. */
#ifndef ICHNAEA_TRACE_STORE_RECYCLER_H
#define ICHNAEA_TRACE_STORE_RECYCLER_H

#include "trace/store/conversion.h"
#include "trace/store/dead_writers.h"

struct recycler {
    struct conversion *conversion;
    struct raw_file *file;
    struct dead_writers dead_writers;
    uint64_t unit;    /* bytes of chunks between checkpoints while the state is small */
    uint64_t scan_us; /* what the last round spent on finding its batch */
    bool reuses;      /* false in a small trace, and once a checkpoint has failed */
};

/* How many units may wait behind a hold, or for a sealer that is busy with something else. */
#define RECYCLER_MOST_UNITS 16U

/* The conversion is REPLAY_ONGOING, and `mapping` is of the same file. */
void recycler_init(struct recycler *recycler, struct conversion *conversion, struct trace_header *mapping,
                   uint64_t size);
void recycler_deinit(struct recycler *recycler);

/* Replays one batch of the records that are at least `min_age_ns` old. False if more of them are left. */
bool recycler_run(struct recycler *recycler, uint64_t min_age_ns);

/* Lets the writers add that many bytes to each of those classes, a bit each. Any thread may call it. */
void recycler_allow(const struct recycler *recycler, uint32_t classes, uint64_t bytes);

#endif
