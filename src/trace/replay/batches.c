/* Choosing the next batch of records to replay, and the times between which values can be checked. */
#include "format/writer.h"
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

static void set_checked_range(struct replay *replay, uint64_t now)
{
    const struct raw_file *file = &replay->file;
    const struct trace_header *header = &file->header;
    replay->check_after = header->overwritten_until;
    replay->check_until = file->running ? now - MIN(now, PUBLISH_DELAY_TICKS) : UINT64_MAX;
    if (header->full || header->dropped != 0 || file->truncated) {
        replay->check_until = MIN(replay->check_until, last_claim(file));
    }
    if (file->following || file->damaged || !replay->keeps_contents ||
        (file->truncated && header->config.ring_size != 0)) {
        replay->check_until = 0;
    }
    reset_budgets(replay);
}

void replay_start_batch(struct replay *replay)
{
    struct raw_file *file = &replay->file;
    const struct clock_pair now = trace_host_clock();
    merge_deinit(&replay->merge);
    raw_file_scan(file);
    meta_store_update(&replay->catalog.meta, file);
    trace_clock_calibrate(&replay->clock, file, file->running ? &now : NULL);
    set_checked_range(replay, now.ticks);
    replay->pointers.memo_until = 0;
    /* A ring is not cut at `now`: a busy one has overwritten all earlier records by the time it has been copied. */
    const bool cut_now = file->running && file->header.config.ring_size == 0 && !file->header.finished;
    merge_init(&replay->merge, file, &replay->clock, cut_now ? now.ticks : UINT64_MAX);
}

/* The time up to which all records are assumed to be published. While a chunk is being claimed, those after it have not
 * been scanned, so the time stops at the last claim that was seen. */
static uint64_t published_until(const struct replay *replay, const struct clock_pair *now, uint64_t min_age_ns)
{
    const struct raw_file *file = &replay->file;
    const uint64_t lag = now->ticks - trace_clock_ticks(&replay->clock, now->monotonic_ns - min_age_ns);
    const uint64_t seen_until = file->scanned < file->header.end ? MIN(last_claim(file), now->ticks) : now->ticks;
    return seen_until - MIN(seen_until, lag);
}

/* A loss of records changes how even the earlier ones are checked, so it fails a speculative replay. */
static bool has_all_records(const struct replay *replay)
{
    const struct raw_file *file = &replay->file;
    return !file->header.full && file->header.dropped == 0 && !file->truncated && !file->damaged &&
           replay->merge.damaged_from == UINT64_MAX;
}

static void restart_merge(struct replay *replay, uint64_t until)
{
    struct merge *merge = &replay->merge;
    replay->speculation_failed |= !has_all_records(replay);
    merge_deinit(merge);
    merge_init(merge, &replay->file, &replay->clock, until);
    replay->speculation_failed |= merge->run_count != 0 && merge->runs[0].ticks <= replay->record.ticks;
    replay->pointers.memo_until = 0;
    reset_budgets(replay);
}

bool replay_advance(struct replay *replay, uint64_t min_age_ns, uint64_t *records)
{
    const struct clock_pair now = trace_host_clock();
    raw_file_scan(&replay->file);
    meta_store_update(&replay->catalog.meta, &replay->file);
    trace_clock_extend(&replay->clock, &replay->file, &now);
    restart_merge(replay, published_until(replay, &now, min_age_ns));
    *records = replay_records(replay);
    return !replay->speculation_failed;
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
    restart_merge(replay, UINT64_MAX);
}
