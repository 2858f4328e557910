/* The records of all event chunks, in order of time. A chunk is read only while the merge is passing through it. */
#ifndef ICHNAEA_TRACE_REPLAY_MERGE_H
#define ICHNAEA_TRACE_REPLAY_MERGE_H

#include "base/id_map.h"
#include "trace/replay/clock.h"

struct raw_record {
    const struct timed_record *timed; /* `size` bytes, valid until the next record is taken */
    uint64_t ticks;
    uint32_t size;
    uint32_t pid;
    uint32_t tid;
    uint32_t space;
};

/* The unread records of one chunk: a sorted run, as in a merge sort. */
struct run {
    struct chunk_view *chunk;
    uint64_t ticks; /* of its next record */
    uint8_t *buffer;
    const uint8_t *at;
    const uint8_t *end;
    uint32_t capacity;
};

struct merge {
    struct raw_file *file;
    const struct trace_clock *clock;
    uint64_t until;
    struct run *runs; /* by their first times */
    size_t run_count;
    size_t started;
    struct run **heap;
    size_t heap_size;
    struct run *current;
    uint64_t current_before; /* no other run has an earlier record */
    struct id_map runs_by_space;
    uint64_t damaged_from; /* ticks, or UINT64_MAX */
    uint64_t bytes_read;
    uint64_t bytes_wanted;
};

/* Takes the unconsumed records up to the time `until`. */
void merge_init(struct merge *merge, struct raw_file *file, const struct trace_clock *clock, uint64_t until);
void merge_deinit(struct merge *merge);

bool merge_next_slowly(struct merge *merge, struct raw_record *record);

static inline void merge_take(struct run *run, uint32_t size, uint64_t ticks, struct raw_record *record)
{
    struct chunk_view *chunk = run->chunk;
    *record = (struct raw_record){(const void *)run->at, ticks, size, chunk->pid, chunk->tid, chunk->space};
    run->at += size;
    chunk->consumed += size;
}

/* False at the end. Thread records are dealt with here. */
static inline bool merge_next(struct merge *merge, struct raw_record *record)
{
    struct run *run = merge->current;
    if (run != NULL && (size_t)(run->end - run->at) >= sizeof(struct timed_record)) {
        const struct timed_record *timed = (const void *)run->at;
        const uint64_t size = RECORD_SIZE(timed->head);
        if (size >= sizeof *timed && size <= (size_t)(run->end - run->at) && timed->time < merge->current_before &&
            RECORD_TYPE(timed->head) == RECORD_ACCESS) {
            merge_take(run, (uint32_t)size, timed->time, record);
            return true;
        }
    }
    return merge_next_slowly(merge, record);
}

/* Whether records of that space are still to come. */
bool merge_has_more(const struct merge *merge, uint32_t space);

#endif
