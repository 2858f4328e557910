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
    void *copy;              /* of the last record, if it came from a mapping */
    size_t copy_capacity;
    struct id_map runs_by_space;
    uint64_t damaged_from; /* ticks, or UINT64_MAX */
    uint64_t bytes_read;
    uint64_t bytes_wanted;
};

/* Takes the unconsumed records up to the time `until`. */
void merge_init(struct merge *merge, struct raw_file *file, const struct trace_clock *clock, uint64_t until);
void merge_deinit(struct merge *merge);

struct run *merge_choose_run(struct merge *merge);

/* The run that has the next record, of which at least the timed_record is at `at`. NULL at the end. */
static inline struct run *merge_run(struct merge *merge)
{
    struct run *run = merge->current;
    const bool goes_on = run != NULL && (size_t)(run->end - run->at) >= sizeof(struct timed_record) &&
                         run->chunk->kind == CHUNK_EVENTS &&
                         ((const struct timed_record *)(const void *)run->at)->time < merge->current_before;
    return goes_on ? run : merge_choose_run(merge);
}

static inline void merge_skip_to(struct run *run, const uint8_t *at)
{
    run->chunk->consumed += (uint32_t)(at - run->at);
    run->at = at;
}

/* False at the end. Thread records are dealt with here. */
bool merge_next(struct merge *merge, struct raw_record *record);

/* Whether records of that space are still to come. */
bool merge_has_more(const struct merge *merge, uint32_t space);

#endif
