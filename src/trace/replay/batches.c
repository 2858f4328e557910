/* Choosing the next batch of records to replay, and the times between which values can be checked. */
#include "format/writer.h"
#include "trace/replay/pins.h"
#include "trace/replay/replay_state.h"

#define COPY_BUDGET (UINT64_C(512) << 20)
#define SEARCH_BUDGET (UINT64_C(1) << 24)
/* Threads of a running program may not yet have published records as old as this. */
#define PUBLISH_DELAY_TICKS UINT64_C(300000000)

/* The time at which the last event chunk was claimed. When a trace fills up or is cut, each thread's records end at a
 * different time, but all are present up to this one. */
static uint64_t last_claim(const struct raw_file *file)
{
    uint64_t ticks = 0;
    for (guint i = 0; i < file->chunks->len; i++) {
        const struct chunk_view *chunk = file->chunks->pdata[i];
        ticks = chunk->kind == CHUNK_EVENTS ? MAX(ticks, chunk->claimed.ticks) : ticks;
    }
    return ticks;
}

static void reset_budgets(struct replay *replay)
{
    replay->shadows.copy_budget = COPY_BUDGET + 4 * replay->file.used_bytes;
    replay->search_budget = SEARCH_BUDGET + 4 * replay->file.used_bytes;
}

/* The range only shrinks. A writer notes a loss before others can go on, so earlier batches were checked rightly. */
static void limit_checked_range(struct replay *replay)
{
    const struct raw_file *file = &replay->file;
    const struct trace_header *header = &file->header;
    replay->check_after = header->overwritten_until;
    if (header->full || header->dropped != 0 || file->truncated) {
        replay->check_until = MIN(replay->check_until, last_claim(file));
    }
    /* Where chunks are reused, those that were cut off may be of any time. */
    const bool recycles = header->config.ring_size != 0 || header->checkpoint != 0;
    if (replay->mode == REPLAY_FOLLOW || file->damaged || (file->truncated && recycles)) {
        replay->check_until = 0;
    }
}

static void start_merge(struct replay *replay, uint64_t until)
{
    limit_checked_range(replay);
    reset_budgets(replay);
    replay->pointers.memo_until = 0;
    merge_deinit(&replay->merge);
    merge_init(&replay->merge, &replay->file, &replay->clock, until);
}

void replay_start_batch(struct replay *replay)
{
    struct raw_file *file = &replay->file;
    if (replay->mode == REPLAY_FOLLOW) {
        /* The batch that has just ended began after that checkpoint, so it took all that the checkpoint covers. */
        pins_drop_until(file, replay->checkpoint.number);
        replay->checkpoint.number = file->header.checkpoint;
    }
    const struct clock_pair now = trace_host_clock();
    raw_file_scan(file);
    meta_store_update(&replay->catalog.meta, file);
    if (replay->mode != REPLAY_FOLLOW) {
        checkpoint_load(replay);
    }
    trace_clock_calibrate(&replay->clock, file, file->running ? &now : NULL);
    if (file->running) {
        replay->check_until = MIN(replay->check_until, now.ticks - MIN(now.ticks, PUBLISH_DELAY_TICKS));
    }
    /* A ring is not cut at `now`: a busy one has overwritten all earlier records by the time it has been copied. */
    const bool cut_now = file->running && file->header.config.ring_size == 0 && !file->header.finished;
    start_merge(replay, cut_now ? now.ticks : UINT64_MAX);
}

uint64_t replay_advance(struct replay *replay, uint64_t until, uint64_t most)
{
    raw_file_scan(&replay->file);
    meta_store_update(&replay->catalog.meta, &replay->file);
    const struct clock_pair now = trace_host_clock();
    trace_clock_extend(&replay->clock, &replay->file, &now);
    start_merge(replay, until);
    const uint64_t records = replay_records(replay, most);
    replay->file.damaged |= replay->merge.damaged_from != UINT64_MAX;
    return records;
}

void replay_start_last_batch(struct replay *replay)
{
    struct raw_file *file = &replay->file;
    raw_file_stop_following(file);
    replay->trace->summary.running = false;
    raw_file_scan(file);
    meta_store_update(&replay->catalog.meta, file);
    meta_store_refresh(&replay->catalog.meta, file);
    trace_clock_extend(&replay->clock, file, &file->header.latest);
    start_merge(replay, UINT64_MAX);
}
