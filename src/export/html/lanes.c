#include "export/html/lanes.h"

#include "base/json.h"
#include "trace/query/misuse.h"

enum { BINS = 1024, MOST_LANES = 64 };
enum axis { AXIS_TIME, AXIS_SEQ, AXIS_COUNT };
enum category {
    CATEGORY_READ,
    CATEGORY_WRITE,
    CATEGORY_ALARM,
    CATEGORY_CALL,
    CATEGORY_SYSCALL,
    CATEGORY_OTHER,
    CATEGORY_COUNT
};

struct lane {
    const struct thread *thread;
    unsigned threads;
    uint64_t bins[AXIS_COUNT][BINS][CATEGORY_COUNT];
};

struct lanes {
    const struct trace *trace;
    uint64_t first[AXIS_COUNT];
    uint64_t last[AXIS_COUNT];
    double bins_per_unit[AXIS_COUNT];
    GPtrArray *list;
    GByteArray *by_thread; /* a lane's number plus one, or 0 */
};

struct lanes *lanes_create(const struct tally *tally)
{
    struct lanes *lanes = g_new(struct lanes, 1);
    *lanes = (struct lanes){.trace = tally->trace,
                            .first = {tally->first.time_ns, tally->first.seq},
                            .last = {tally->last.time_ns, tally->last.seq},
                            .list = g_ptr_array_new_with_free_func(g_free),
                            .by_thread = g_byte_array_new()};
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
        lanes->bins_per_unit[axis] = BINS / ((double)(lanes->last[axis] - lanes->first[axis]) + 1);
    }
    return lanes;
}

void lanes_destroy(struct lanes *lanes)
{
    g_ptr_array_unref(lanes->list);
    g_byte_array_unref(lanes->by_thread);
    g_free(lanes);
}

static enum category category_of(const struct trace *trace, const struct event *event)
{
    if (event->kind == EVENT_UNSEEN || event->kind == EVENT_SIGNAL || misuse_is_certain(trace, event)) {
        return CATEGORY_ALARM;
    }
    if (event_is_store(event)) {
        return CATEGORY_WRITE;
    }
    if (event->kind == EVENT_CALL || event->kind == EVENT_RETURN) {
        return CATEGORY_CALL;
    }
    if (event->kind == EVENT_SYSCALL) {
        return CATEGORY_SYSCALL;
    }
    return event->kind == EVENT_READ ? CATEGORY_READ : CATEGORY_OTHER;
}

static unsigned lane_of(struct lanes *lanes, const struct thread *thread)
{
    while (lanes->by_thread->len <= thread->index) {
        g_byte_array_append(lanes->by_thread, &(uint8_t){0}, 1);
    }
    uint8_t *number = &lanes->by_thread->data[thread->index];
    if (*number == 0) {
        if (lanes->list->len < MOST_LANES) {
            g_ptr_array_add(lanes->list, g_new0(struct lane, 1));
        }
        *number = (uint8_t)lanes->list->len;
        struct lane *lane = lanes->list->pdata[*number - 1];
        lane->thread = thread;
        lane->threads++;
    }
    return *number - 1U;
}

unsigned lanes_add(struct lanes *lanes, const struct event *event)
{
    const unsigned number = lane_of(lanes, event->thread);
    struct lane *lane = lanes->list->pdata[number];
    const enum category category = category_of(lanes->trace, event);
    const uint64_t place[AXIS_COUNT] = {event->time_ns, event->seq};
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
        const double bin = (double)(place[axis] - lanes->first[axis]) * lanes->bins_per_unit[axis];
        lane->bins[axis][(unsigned)MIN(bin, BINS - 1)][category]++;
    }
    return number;
}

static void append_numbers(GString *out, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        json_unsigned(out, numbers[i]);
    }
    json_close(out, ']');
}

static void append_lane(GString *out, const struct lane *lane, bool with_bins)
{
    static const uint64_t empty[CATEGORY_COUNT];
    const char *program = lane->thread->program != NULL ? lane->thread->program : "thread";
    g_autofree char *name = lane->threads > 1 ? g_strdup_printf("%u more threads", lane->threads)
                                              : g_strdup_printf("%u %s", lane->thread->tid, program);
    json_open(out, '{');
    json_string(json_key(out, "name"), name);
    json_open(json_key(out, "bins"), '[');
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
        json_open(out, '[');
        for (unsigned bin = 0; with_bins && bin < BINS; bin++) {
            if (memcmp(lane->bins[axis][bin], empty, sizeof empty) != 0) {
                json_open(out, '[');
                json_unsigned(out, bin);
                append_numbers(out, lane->bins[axis][bin], CATEGORY_COUNT);
            }
        }
        json_close(out, ']');
    }
    text_add(out, "]}");
}

void lanes_append_json(GString *out, const struct lanes *lanes, bool with_bins)
{
    json_open(json_key(out, "first"), '[');
    append_numbers(out, lanes->first, AXIS_COUNT);
    json_open(json_key(out, "last"), '[');
    append_numbers(out, lanes->last, AXIS_COUNT);
    json_unsigned(json_key(out, "binCount"), BINS);
    json_open(json_key(out, "lanes"), '[');
    for (unsigned i = 0; i < lanes->list->len; i++) {
        append_lane(out, lanes->list->pdata[i], with_bins);
    }
    json_close(out, ']');
}
