/* How much of the file replay takes in at a time, and between which times it can check values. */
#include "format/writer.h"
#include "trace/replay/replay_state.h"

#define COPY_ALLOWANCE (UINT64_C(512) << 20)
#define SEARCH_ALLOWANCE (UINT64_C(1) << 24)
/* Threads of a running program may not yet have published records as old as this. */
#define UNSETTLED_TICKS UINT64_C(300000000)

/* When a trace fills up or is cut, each thread's record ends at another time, but none before the last claim. */
static uint64_t last_claim(const struct raw_file *file)
{
    uint64_t ticks = 0;
    for (guint i = 0; i < file->chunks->len; i++) {
        const struct chunk_view *chunk = file->chunks->pdata[i];
        ticks = chunk->kind == CHUNK_EVENTS ? MAX(ticks, chunk->claimed.ticks) : ticks;
    }
    return ticks;
}

static void grant_allowances(struct replay *replay)
{
    replay->shadows.allowance = COPY_ALLOWANCE + 4 * replay->file.used_bytes;
    replay->search_allowance = SEARCH_ALLOWANCE + 4 * replay->file.used_bytes;
}

static void bound_checking(struct replay *replay, uint64_t now)
{
    const struct raw_file *file = &replay->file;
    const struct trace_header *header = &file->header;
    replay->whole_after = header->overwritten_until;
    replay->whole_until = file->running ? now - MIN(now, UNSETTLED_TICKS) : UINT64_MAX;
    if (header->full || header->dropped != 0 || file->truncated) {
        replay->whole_until = MIN(replay->whole_until, last_claim(file));
    }
    if (file->following || file->damaged || !replay->keeps_contents ||
        (file->truncated && header->config.ring_size != 0)) {
        replay->whole_until = 0;
    }
    grant_allowances(replay);
}

void replay_start_round(struct replay *replay)
{
    struct raw_file *file = &replay->file;
    const struct clock_pair now = trace_host_clock();
    merge_deinit(&replay->merge);
    raw_file_scan(file);
    meta_store_update(&replay->catalog.meta, file);
    trace_clock_calibrate(&replay->clock, file, file->running ? &now : NULL);
    bound_checking(replay, now.ticks);
    replay->pointers.memo_until = 0;
    /* A busy ring has replaced all that it held by the time that it has been copied. */
    const bool cut_now = file->running && file->header.config.ring_size == 0 && !file->header.finished;
    merge_init(&replay->merge, file, &replay->clock, cut_now ? now.ticks : UINT64_MAX);
}

/* Records older than this are taken to be published. Chunks beyond one that is being claimed have not been seen. */
static uint64_t settled_ticks(const struct replay *replay, const struct clock_pair *now, uint64_t settling_ns)
{
    const struct raw_file *file = &replay->file;
    const uint64_t lag = now->ticks - trace_clock_ticks(&replay->clock, now->monotonic_ns - settling_ns);
    const uint64_t seen_until = file->scanned < file->header.end ? MIN(last_claim(file), now->ticks) : now->ticks;
    return seen_until - MIN(seen_until, lag);
}

/* Replay checks less of a trace that has lost records, also before the loss. */
static bool is_whole(const struct replay *replay)
{
    const struct raw_file *file = &replay->file;
    return !file->header.full && file->header.dropped == 0 && !file->truncated && !file->damaged &&
           replay->merge.damaged_from == UINT64_MAX;
}

static void go_on_until(struct replay *replay, uint64_t until)
{
    struct merge *merge = &replay->merge;
    replay->guessed_wrong |= !is_whole(replay);
    merge_deinit(merge);
    merge_init(merge, &replay->file, &replay->clock, until);
    replay->guessed_wrong |= merge->run_count != 0 && merge->runs[0].ticks <= replay->record.ticks;
    replay->pointers.memo_until = 0;
    grant_allowances(replay);
}

bool replay_advance(struct replay *replay, uint64_t settling_ns, uint64_t *records)
{
    const struct clock_pair now = trace_host_clock();
    raw_file_scan(&replay->file);
    meta_store_update(&replay->catalog.meta, &replay->file);
    trace_clock_extend(&replay->clock, &replay->file, &now);
    go_on_until(replay, settled_ticks(replay, &now, settling_ns));
    *records = replay_records(replay);
    return !replay->guessed_wrong;
}

void replay_start_last_round(struct replay *replay)
{
    struct raw_file *file = &replay->file;
    raw_file_stop_following(file);
    replay->trace->summary.running = false;
    raw_file_scan(file);
    meta_store_update(&replay->catalog.meta, file);
    meta_store_refresh(&replay->catalog.meta, file);
    trace_clock_extend(&replay->clock, file, &file->header.latest);
    go_on_until(replay, UINT64_MAX);
}
