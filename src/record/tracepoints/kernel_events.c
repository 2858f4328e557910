#include "record/tracepoints/kernel_events.h"

#include "kernel/calls.h"
#include "kernel/constants.h"
#include "record/host/limits.h"
#include "record/tracepoints/kernel_log.h"
#include "record/tracepoints/tracefs.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define LARGEST_BUFFER (4U << 20)
#define ALL_BUFFERS (64U << 20)
#define WAKE_AT_BYTES (64U << 10)
#define DRAIN_INTERVAL_MS 20

struct processor {
    int fd; /* the event that owns the buffer, or -1 */
    struct perf_event_mmap_page *buffer;
    size_t data_size;
    struct kernel_run run;
};

struct kernel_events {
    struct tracepoints *tracepoints;
    GArray *descriptors;
    unsigned processor_count;
    struct processor *processors;
    struct kernel_log log;
    GString *strings;
    uint64_t lost;
    atomic_bool stopping;
    GThread *thread;
    GAsyncQueue *go; /* the thread is created early, before the program runs, and waits on this */
};

/* What PERF_SAMPLE_TID, PERF_SAMPLE_TIME and PERF_SAMPLE_RAW put in the buffer. */
struct sample {
    struct perf_event_header header;
    struct kernel_event event;
    uint32_t size;
    uint8_t raw[];
};

struct loss {
    struct perf_event_header header;
    uint64_t id;
    uint64_t count;
};

static int open_event(uint64_t id, pid_t thread, int processor, bool from_exec)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_TRACEPOINT,
        .size = PERF_ATTR_SIZE_VER3,
        .config = id,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
        .read_format = KERNEL_PERF_FORMAT_LOST,
        .disabled = from_exec,
        .enable_on_exec = from_exec,
        .inherit = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = WAKE_AT_BYTES,
    };
    int fd = (int)syscall(SYS_perf_event_open, &attributes, thread, processor, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0 && errno == EINVAL) {
        /* Before Linux 6.0, losses are known only from the buffer. */
        attributes.read_format = 0;
        fd = (int)syscall(SYS_perf_event_open, &attributes, thread, processor, -1, PERF_FLAG_FD_CLOEXEC);
    }
    return fd;
}

static bool refuse_event(const struct kernel_events *events, unsigned index, GError **error)
{
    const int cause = errno;
    g_autofree char *name = tracepoints_name(events->tracepoints, index);
    const char *remedy = "leave that event out";
    if (cause == EACCES || cause == EPERM) {
        remedy = "this needs privilege: run as root or with CAP_PERFMON, or set `sysctl kernel.perf_event_paranoid=-1`";
    } else if (cause == EMFILE || cause == ENFILE) {
        remedy = "each event needs a file descriptor for each processor, so ask for fewer or raise `ulimit -n`";
    }
    return fail_with(error, "cannot open the tracepoint %s: %s; %s", name, g_strerror(cause), remedy);
}

struct kernel_events *kernel_events_create(const char *const *patterns, GError **error)
{
    struct tracepoints *tracepoints = tracepoints_select(patterns, error);
    if (tracepoints == NULL) {
        return NULL;
    }
    struct kernel_events *events = g_new0(struct kernel_events, 1);
    events->tracepoints = tracepoints;
    events->descriptors = g_array_new(FALSE, FALSE, sizeof(int));
    events->strings = g_string_new(NULL);
    events->go = g_async_queue_new();
    events->processor_count = (unsigned)sysconf(_SC_NPROCESSORS_CONF);
    events->processors = g_new0(struct processor, events->processor_count);
    for (unsigned i = 0; i < events->processor_count; i++) {
        events->processors[i].fd = -1;
    }
    return events;
}

/* The buffers count as locked memory, of which an ordinary user may have little, so smaller sizes are tried in turn. */
static bool assign_buffer(const struct kernel_events *events, struct processor *processor, int fd)
{
    if (processor->fd >= 0) {
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, processor->fd) == 0;
    }
    for (size_t size = LARGEST_BUFFER; size > WAKE_AT_BYTES; size /= 2) {
        void *buffer = size * events->processor_count > ALL_BUFFERS && size / 2 > WAKE_AT_BYTES
                           ? MAP_FAILED
                           : mmap(NULL, TRACE_PAGE + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (buffer != MAP_FAILED) {
            *processor = (struct processor){.fd = fd, .buffer = buffer, .data_size = size};
            return true;
        }
    }
    return false;
}

bool kernel_events_follow(struct kernel_events *events, pid_t thread, bool from_exec, GError **error)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    for (unsigned index = 0; index < tracepoints_count(events->tracepoints); index++) {
        for (unsigned processor = 0; processor < events->processor_count; processor++) {
            const int fd = open_event(tracepoints_id(events->tracepoints, index), thread, (int)processor, from_exec);
            if (fd < 0 && (errno == ENODEV || errno == ESRCH)) {
                continue; /* the processor is offline, or the thread has ended */
            }
            if (fd >= 0) {
                g_array_append_val(events->descriptors, fd);
            }
            if (fd < 0 || !assign_buffer(events, &events->processors[processor], fd)) {
                return refuse_event(events, index, error);
            }
        }
    }
    return true;
}

static void take_record(struct kernel_events *events, struct processor *processor,
                        const struct perf_event_header *header)
{
    const struct sample *sample = (const struct sample *)(const void *)header;
    if (header->type == PERF_RECORD_LOST) {
        events->lost += ((const struct loss *)(const void *)header)->count;
    } else if (header->type == PERF_RECORD_SAMPLE && events->log.trace->paused == 0 &&
               tracepoints_decode(events->tracepoints, sample->raw, sample->size,
                                  g_string_truncate(events->strings, 0))) {
        kernel_log_append(&events->log, &processor->run, &sample->event, events->strings);
    }
}

static void drain(struct kernel_events *events, struct processor *processor)
{
    const char *data = (const char *)processor->buffer + TRACE_PAGE;
    const uint64_t head = __atomic_load_n(&processor->buffer->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = processor->buffer->data_tail; tail < head;) {
        const size_t start = tail % processor->data_size;
        const size_t before_end = processor->data_size - start;
        const struct perf_event_header *header = (const struct perf_event_header *)(const void *)(data + start);
        char *joined = header->size > before_end ? g_malloc(header->size) : NULL;
        if (joined != NULL) {
            memcpy(mempcpy(joined, header, before_end), data, header->size - before_end);
        }
        take_record(events, processor, joined != NULL ? (const struct perf_event_header *)(void *)joined : header);
        g_free(joined);
        tail += header->size;
        __atomic_store_n(&processor->buffer->data_tail, tail, __ATOMIC_RELEASE);
    }
}

static gpointer collect(gpointer data)
{
    struct kernel_events *events = data;
    g_async_queue_pop(events->go);
    if (events->log.trace == NULL) {
        return NULL;
    }
    struct pollfd *watched = g_new(struct pollfd, events->processor_count);
    for (unsigned i = 0; i < events->processor_count; i++) {
        watched[i] = (struct pollfd){.fd = events->processors[i].fd, .events = POLLIN};
    }
    for (bool last_round = false; !last_round;) {
        last_round = events->stopping;
        poll(watched, events->processor_count, last_round ? 0 : DRAIN_INTERVAL_MS);
        const uint64_t started = trace_host_clock().ticks;
        for (unsigned i = 0; i < events->processor_count; i++) {
            if ((watched[i].revents & POLLHUP) != 0) {
                watched[i].fd = -1;
            }
            if (events->processors[i].buffer != NULL) {
                drain(events, &events->processors[i]);
            }
        }
        events->log.trace->kernel_until = started;
    }
    g_free(watched);
    return NULL;
}

bool kernel_events_prepare(struct kernel_events *events, GError **error)
{
    events->thread = limits_start_thread("kernel-events", collect, events, error);
    return events->thread != NULL;
}

void kernel_events_start(struct kernel_events *events, struct trace_header *trace)
{
    events->log.trace = trace;
    g_async_queue_push(events->go, events);
}

/* The buffer reports a loss only along with a later event, so the counters may know of more. */
static void note_losses(const struct kernel_events *events)
{
    uint64_t counted = 0;
    for (guint i = 0; i < events->descriptors->len; i++) {
        struct {
            uint64_t hits;
            uint64_t lost;
        } counters;
        if (read(g_array_index(events->descriptors, int, i), &counters, sizeof counters) == sizeof counters) {
            counted += counters.lost;
        }
    }
    const uint64_t lost = MAX(counted, events->lost);
    if (lost > 0) {
        g_autofree char *text = g_strdup_printf(
            "The kernel dropped %" PRIu64 " tracepoint records, which came too fast; ask --kernel for fewer events.",
            lost);
        events->log.trace->dropped += lost;
        trace_report(events->log.trace, GAP_KERNEL_EVENTS_LOST, 0, text);
    }
}

void kernel_events_destroy(struct kernel_events *events)
{
    if (events->thread != NULL) {
        events->stopping = true;
        g_async_queue_push(events->go, events);
        g_thread_join(events->thread);
    }
    if (events->log.trace != NULL) {
        note_losses(events);
    }
    g_async_queue_unref(events->go);
    for (unsigned i = 0; i < events->processor_count; i++) {
        struct processor *processor = &events->processors[i];
        kernel_log_end_run(&events->log, &processor->run);
        if (processor->buffer != NULL) {
            munmap(processor->buffer, TRACE_PAGE + processor->data_size);
        }
    }
    for (guint i = 0; i < events->descriptors->len; i++) {
        close(g_array_index(events->descriptors, int, i));
    }
    g_queue_clear(&events->log.closed);
    g_string_free(events->strings, TRUE);
    g_free(events->processors);
    g_array_unref(events->descriptors);
    tracepoints_destroy(events->tracepoints);
    g_free(events);
}
