#include "trace/store/recycler.h"

#include "format/pool.h"
#include "trace/replay/pins.h"
#include "trace/replay/replay_state.h"

#define LARGEST_UNIT (UINT64_C(4) << 20)
/* A smaller trace has too little room for chunks, blocks and checkpoints together. */
#define LEAST_CAPACITY (UINT64_C(16) << 20)
#define UNITS_IN_CAPACITY 32U
#define FIRST_ALLOWANCE_UNITS 4U
/* The chunks between two checkpoints are this many times the state's size, where that is not too much. */
#define STATE_RATIO 16U
#define KERNEL_WAIT_US 1000U
#define TYPICAL_RECORD_SIZE 48U

void recycler_allow(const struct recycler *recycler, uint32_t classes, uint64_t bytes)
{
    for (unsigned size_class = 0; size_class < CHUNK_CLASSES; size_class++) {
        if (classes >> size_class & 1) {
            recycler->file->shared->pool.allowance[size_class] = (int64_t)bytes;
        }
    }
}

static void set_reuse(struct recycler *recycler, bool reuses)
{
    recycler->reuses = reuses;
    recycler->file->shared->pool.active = reuses;
}

void recycler_init(struct recycler *recycler, struct conversion *conversion, struct trace_header *mapping,
                   uint64_t size)
{
    *recycler = (struct recycler){.conversion = conversion,
                                  .file = &conversion->replay->file,
                                  .unit = MIN(LARGEST_UNIT, size / UNITS_IN_CAPACITY)};
    raw_file_share(recycler->file, mapping, size);
    dead_writers_init(&recycler->dead_writers);
    recycler_allow(recycler, UINT32_MAX, FIRST_ALLOWANCE_UNITS * recycler->unit);
    set_reuse(recycler, size >= LEAST_CAPACITY);
}

void recycler_deinit(struct recycler *recycler)
{
    set_reuse(recycler, false);
    dead_writers_deinit(&recycler->dead_writers);
}

/* NULL unless the chunk at that index has timed records. */
static struct chunk *timed_chunk(const struct raw_file *file, guint index)
{
    const struct chunk_view *view = file->chunks->pdata[index];
    return chunk_is_timed(view) ? trace_at(file->shared, view->offset) : NULL;
}

static uint64_t earliest_hold(const struct raw_file *file)
{
    uint64_t earliest = UINT64_MAX;
    for (guint i = 0; i < file->chunks->len; i++) {
        const struct chunk *chunk = timed_chunk(file, i);
        const uint64_t hold = chunk != NULL ? chunk->hold : 0;
        earliest = hold != 0 ? MIN(earliest, hold & ~HOLD_FIRM) : earliest;
    }
    return earliest;
}

/* False if a firm one is left. */
static bool break_holds_until(const struct raw_file *file, uint64_t ticks)
{
    bool broke_all = true;
    /* A reader that knows no checkpoints would also misread what the writers log instead. */
    file->shared->version = TRACE_VERSION_CHECKPOINTED;
    for (guint i = 0; i < file->chunks->len; i++) {
        struct chunk *chunk = timed_chunk(file, i);
        uint64_t hold = chunk != NULL ? chunk->hold : 0;
        if (hold != 0 && hold <= ticks) {
            broke_all &= (hold & HOLD_FIRM) == 0 && atomic_compare_exchange_strong(&chunk->hold, &hold, 0);
        }
    }
    return broke_all;
}

struct chunk_totals {
    uint64_t waiting;  /* bytes of the chunks with records to replay */
    uint64_t finished; /* of those that the next checkpoint frees */
};

static struct chunk_totals mark_finished_chunks(const struct raw_file *file, uint32_t next_checkpoint)
{
    struct chunk_totals totals = {0};
    for (guint i = 0; i < file->chunks->len; i++) {
        struct chunk_view *view = file->chunks->pdata[i];
        const struct chunk *chunk = timed_chunk(file, i);
        if (chunk == NULL) {
            continue;
        }
        if (view->sealed_by == 0 && chunk->open == 0 && chunk->hold == 0 && chunk->length == view->consumed &&
            chunk->generation == view->generation) {
            view->sealed_by = next_checkpoint;
        }
        totals.waiting += view->consumed < view->length ? view->size : 0;
        totals.finished += view->sealed_by == next_checkpoint ? view->size : 0;
    }
    return totals;
}

/* Returns a bit for each class that has got a chunk. */
static uint32_t hand_back_chunks(const struct raw_file *file, uint32_t last_checkpoint)
{
    const uint32_t first_pinned = last_checkpoint != 0 ? pins_first(file, last_checkpoint + 1) : 0;
    uint32_t classes = 0;
    for (guint i = 0; i < file->chunks->len; i++) {
        struct chunk_view *view = file->chunks->pdata[i];
        if (view->sealed_by != 0 && view->sealed_by < first_pinned) {
            const unsigned size_class = pool_class_of(view->size);
            pool_hand_back(file->shared, timed_chunk(file, i), size_class);
            classes |= 1U << size_class;
            view->sealed_by = 0;
        }
    }
    return classes;
}

static void write_checkpoint_if_due(struct recycler *recycler, uint64_t finished_bytes)
{
    const struct raw_file *file = recycler->file;
    const uint64_t state_size = recycler->conversion->replay->checkpoint.state_size;
    const uint64_t interval = CLAMP(STATE_RATIO * state_size, recycler->unit, RECYCLER_MOST_UNITS * recycler->unit);
    /* A damaged trace is left as it is, and a full one has no use for free chunks. */
    if (file->damaged || file->header.full || memcmp(file->header.magic, TRACE_MAGIC, sizeof TRACE_MAGIC) != 0) {
        set_reuse(recycler, false);
    } else if (finished_bytes >= MAX(interval, state_size) &&
               pins_first(file, PIN_CHECKPOINTS + 1) != PIN_CHECKPOINTS) {
        set_reuse(recycler, conversion_checkpoint(recycler->conversion));
    }
}

bool recycler_run(struct recycler *recycler, uint64_t min_age_ns)
{
    struct raw_file *file = recycler->file;
    struct replay *replay = recycler->conversion->replay;
    const uint32_t wanted = atomic_exchange(&file->shared->pool.wanted, 0);
    const struct clock_pair now = trace_host_clock();

    /* The holds are read before the batch is scanned, so one that has ended has left its records there. */
    raw_file_find_chunks(file);
    const uint64_t hold = earliest_hold(file);
    const uint64_t kernel =
        file->shared->unfinished_tasks & TASK_KERNEL_EVENTS ? file->shared->kernel_until : UINT64_MAX;
    recycler->scan_us = (trace_host_clock().monotonic_ns - now.monotonic_ns) / 1000;
    trace_clock_extend(&replay->clock, file, &now);
    const uint64_t aged = trace_clock_ticks(&replay->clock, now.monotonic_ns - min_age_ns);
    const uint64_t most = MAX(recycler->unit / TYPICAL_RECORD_SIZE, UINT64_C(64) * file->chunks->len);
    const bool has_caught_up = replay_advance(replay, MIN(aged, MIN(hold - 1, kernel)), most) < most;

    dead_writers_close_chunks(&recycler->dead_writers, file, &replay->catalog.meta);
    if (!recycler->reuses) {
        return has_caught_up;
    }
    const struct chunk_totals totals = mark_finished_chunks(file, replay->checkpoint.number + 1);
    write_checkpoint_if_due(recycler, totals.finished);
    const uint32_t supplied = hand_back_chunks(file, replay->checkpoint.number);
    if (!has_caught_up) {
        return false;
    }
    const bool is_blocked = totals.waiting >= RECYCLER_MOST_UNITS * recycler->unit;
    if (is_blocked && hold < MIN(aged, kernel) && break_holds_until(file, hold + (aged - hold) / 2)) {
        return false;
    }
    if (is_blocked && kernel < MIN(aged, hold)) {
        g_usleep(KERNEL_WAIT_US);
    } else {
        /* Waiting any longer would bring those writers nothing. */
        recycler_allow(recycler, wanted & ~supplied, recycler->unit / 2);
    }
    return true;
}
