#include "record/tracepoints/kernel_log.h"

#include "format/pool.h"

#include <string.h>

#define CHUNK_SIZE (UINT64_C(4) * TRACE_PAGE)
#define PAYLOAD_SIZE (CHUNK_SIZE - sizeof(struct chunk))

void kernel_log_end_run(struct kernel_log *log, struct kernel_run *run)
{
    if (run->chunk != NULL) {
        run->chunk->open = 0;
        if (log->trace->config.ring_size != 0) {
            g_queue_push_tail(&log->closed, run->chunk);
        }
    }
    run->chunk = NULL;
}

/* Under --ring, kernel events get a ring of their own, half that size. */
static struct chunk *next_chunk(struct kernel_log *log, uint64_t payload)
{
    struct trace_header *trace = log->trace;
    if (log->closed.length * CHUNK_SIZE <= MAX(trace->config.ring_size / 2, CHUNK_SIZE) || payload > PAYLOAD_SIZE) {
        return pool_claim(trace, CHUNK_KERNEL, MAX(payload, PAYLOAD_SIZE));
    }
    struct chunk *chunk = g_queue_pop_head(&log->closed);
    chunk->generation++;
    trace->overwritten += chunk->events;
    chunk->events = 0;
    chunk->length = 0;
    chunk->claimed = trace_host_clock();
    chunk->open = 1;
    chunk->generation++;
    return chunk;
}

void kernel_log_append(struct kernel_log *log, struct kernel_run *run, const struct kernel_event *event,
                       const GString *strings)
{
    const uint64_t size = RECORD_ALIGN(sizeof(struct kernel_record) + strings->len);
    if (run->chunk == NULL || sizeof(struct chunk) + run->chunk->length + size > run->chunk->size) {
        kernel_log_end_run(log, run);
        run->chunk = next_chunk(log, size);
    }
    if (run->chunk == NULL) {
        log->trace->dropped++;
        return;
    }
    /* An interrupt's event can get into the buffer ahead of one that was timed just before it. */
    run->last_time = MAX(run->last_time, event->monotonic_ns);
    struct kernel_record *record = (struct kernel_record *)(void *)((char *)(run->chunk + 1) + run->chunk->length);
    memset(record, 0, size);
    record->timed = (struct timed_record){.head = RECORD_HEAD(RECORD_KERNEL, size), .time = run->last_time};
    record->pid = event->pid;
    record->tid = event->tid;
    memcpy(record->strings, strings->str, strings->len);
    run->chunk->events++;
    run->chunk->length += (uint32_t)size;
}
