#include "trace/replay/merge.h"

#include "base/compare.h"

enum { BUFFER_SIZE = 64 * 1024, SMALL_BUFFER_SIZE = 4096, MANY_RUNS = 256, LARGEST_RECORD = 32 << 20 };

static uint64_t ticks_of(const struct merge *merge, const struct chunk_view *chunk, uint64_t time)
{
    return chunk->kind == CHUNK_KERNEL ? trace_clock_ticks(merge->clock, time) : time;
}

/* At equal times the chunk claimed first goes first, which keeps each thread's records in order. */
static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    if (a->ticks != b->ticks) {
        return a->ticks < b->ticks ? -1 : 1;
    }
    return compare_numbers(a->chunk->claimed.ticks, b->chunk->claimed.ticks);
}

static size_t *runs_of_space(struct merge *merge, uint32_t space)
{
    size_t *count = id_map_get(&merge->runs_by_space, space);
    if (count == NULL) {
        count = g_new0(size_t, 1);
        id_map_put(&merge->runs_by_space, space, count);
    }
    return count;
}

void merge_init(struct merge *merge, struct raw_file *file, const struct trace_clock *clock, uint64_t until)
{
    *merge = (struct merge){.file = file, .clock = clock, .until = until, .damaged_from = UINT64_MAX};
    merge->runs = g_new(struct run, file->chunks->len + 1);
    merge->heap = g_new(struct run *, file->chunks->len + 1);
    for (guint i = 0; i < file->chunks->len; i++) {
        struct chunk_view *chunk = file->chunks->pdata[i];
        if (chunk_is_timed(chunk) && chunk->consumed < chunk->length) {
            merge->runs[merge->run_count++] =
                (struct run){.chunk = chunk, .ticks = ticks_of(merge, chunk, chunk->next_time)};
            merge->bytes_wanted += chunk->length - chunk->consumed;
            ++*runs_of_space(merge, chunk->space);
        }
    }
    qsort(merge->runs, merge->run_count, sizeof *merge->runs, compare_runs);
}

void merge_deinit(struct merge *merge)
{
    for (size_t i = 0; i < merge->started; i++) {
        g_free(merge->runs[i].buffer);
    }
    g_free(merge->copy);
    g_free(merge->runs);
    g_free(merge->heap);
    id_map_deinit(&merge->runs_by_space, g_free);
    *merge = (struct merge){0};
}

static void heap_push(struct merge *merge, struct run *run)
{
    size_t at = merge->heap_size++;
    for (; at > 0 && compare_runs(run, merge->heap[(at - 1) / 2]) < 0; at = (at - 1) / 2) {
        merge->heap[at] = merge->heap[(at - 1) / 2];
    }
    merge->heap[at] = run;
}

static struct run *heap_pop(struct merge *merge)
{
    struct run *first = merge->heap[0];
    struct run *last = merge->heap[--merge->heap_size];
    size_t at = 0;
    for (size_t child = 1; child < merge->heap_size; at = child, child = 2 * at + 1) {
        child += child + 1 < merge->heap_size && compare_runs(merge->heap[child + 1], merge->heap[child]) < 0;
        if (compare_runs(merge->heap[child], last) >= 0) {
            break;
        }
        merge->heap[at] = merge->heap[child];
    }
    merge->heap[at] = last;
    return first;
}

/* Makes the run's next `size` bytes readable. False if the chunk has fewer. */
static bool fill(struct merge *merge, struct run *run, uint64_t size)
{
    struct chunk_view *chunk = run->chunk;
    const uint32_t left = chunk->length - chunk->consumed;
    if (size > left || size > LARGEST_RECORD) {
        return false;
    }
    if (run->at != NULL && (size_t)(run->end - run->at) >= size) {
        return true;
    }
    if (merge->file->shared != NULL) {
        run->at = merge->file->mapped.memory + chunk->offset + sizeof(struct chunk) + chunk->consumed;
        run->end = run->at + left;
        merge->bytes_read += left;
        return true;
    }
    uint32_t length = left;
    if (chunk->copy != NULL) {
        run->buffer = g_steal_pointer(&chunk->copy);
    } else {
        const uint32_t usual = merge->heap_size < MANY_RUNS ? BUFFER_SIZE : SMALL_BUFFER_SIZE;
        length = (uint32_t)MIN(MAX(size, usual), left);
        if (length > run->capacity || run->capacity > MAX(length, usual)) {
            g_free(run->buffer);
            run->buffer = g_malloc(run->capacity = length);
        }
        length = (uint32_t)raw_file_read(merge->file, chunk, chunk->consumed, run->buffer, length);
    }
    run->at = run->buffer;
    run->end = run->buffer + length;
    merge->bytes_read += length;
    return length >= size;
}

static void retire(struct merge *merge, struct run *run)
{
    g_clear_pointer(&run->buffer, g_free);
    --*runs_of_space(merge, run->chunk->space);
}

static void abandon(struct merge *merge, struct run *run)
{
    merge->damaged_from = MIN(merge->damaged_from, run->ticks);
    run->chunk->consumed = run->chunk->length;
    retire(merge, run);
}

/* Puts the run back among the others, by the time of its next record. */
static void requeue(struct merge *merge, struct run *run)
{
    if (run->chunk->consumed == run->chunk->length) {
        retire(merge, run);
    } else if (fill(merge, run, sizeof(struct timed_record))) {
        run->ticks = ticks_of(merge, run->chunk, ((const struct timed_record *)(const void *)run->at)->time);
        heap_push(merge, run);
    } else {
        abandon(merge, run);
    }
}

static struct run *take_earliest(struct merge *merge)
{
    while (merge->started < merge->run_count &&
           (merge->heap_size == 0 || merge->runs[merge->started].ticks <= merge->heap[0]->ticks)) {
        requeue(merge, &merge->runs[merge->started++]);
    }
    if (merge->heap_size == 0 || merge->heap[0]->ticks > merge->until) {
        return NULL;
    }
    struct run *run = heap_pop(merge);
    merge->current_before = merge->heap_size != 0 ? MIN(merge->until, merge->heap[0]->ticks) : merge->until;
    if (merge->started < merge->run_count) {
        merge->current_before = MIN(merge->current_before, merge->runs[merge->started].ticks);
    }
    return run;
}

struct run *merge_choose_run(struct merge *merge)
{
    if (merge->current != NULL) {
        requeue(merge, merge->current);
    }
    return merge->current = take_earliest(merge);
}

/* The program can overwrite the mapping, so a record must not be checked there and then used. */
static const struct timed_record *copy_if_shared(struct merge *merge, const uint8_t *record, size_t size)
{
    if (merge->file->shared == NULL) {
        return (const void *)record;
    }
    if (size > merge->copy_capacity) {
        g_free(merge->copy);
        merge->copy = g_malloc(merge->copy_capacity = MAX(size, SMALL_BUFFER_SIZE));
    }
    return memcpy(merge->copy, record, size);
}

bool merge_next(struct merge *merge, struct raw_record *record)
{
    for (;;) {
        struct run *run = merge_run(merge);
        if (run == NULL) {
            return false;
        }
        const uint64_t size = RECORD_SIZE(((const struct timed_record *)(const void *)run->at)->head);
        if (size < sizeof(struct timed_record) || !fill(merge, run, size)) {
            abandon(merge, g_steal_pointer(&merge->current));
            continue;
        }
        const struct chunk_view *chunk = run->chunk;
        const struct timed_record *timed = copy_if_shared(merge, run->at, size);
        *record = (struct raw_record){
            timed, ticks_of(merge, chunk, timed->time), (uint32_t)size, chunk->pid, chunk->tid, chunk->space};
        run->ticks = record->ticks;
        merge_skip_to(run, run->at + size);
        if (RECORD_TYPE(record->timed->head) != RECORD_THREAD || size < sizeof(struct thread_record)) {
            return true;
        }
        run->chunk->pid = ((const struct thread_record *)record->timed)->pid;
        run->chunk->tid = ((const struct thread_record *)record->timed)->tid;
    }
}

bool merge_has_more(const struct merge *merge, uint32_t space)
{
    const size_t *count = id_map_get(&merge->runs_by_space, space);
    const struct chunk_view *current = merge->current != NULL ? merge->current->chunk : NULL;
    const bool one_has_ended = current != NULL && current->space == space && current->consumed == current->length;
    return count != NULL && *count > (size_t)one_has_ended;
}
