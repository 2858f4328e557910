#include "trace/replay/clock.h"

#include "base/compare.h"

/* Close pairs would turn the jitter of reading two clocks into a wrong rate. */
#define SHORTEST_LINE_NS UINT64_C(250000000)
#define KEPT_PAIRS 16384U
/* For a trace with only one pair. */
#define ASSUMED_TICKS_PER_NS 3U

static int compare_ticks(const void *left, const void *right)
{
    return compare_numbers(((const struct clock_pair *)left)->ticks, ((const struct clock_pair *)right)->ticks);
}

static struct clock_pair *pair_at(const GArray *pairs, guint index)
{
    return &g_array_index(pairs, struct clock_pair, index);
}

static void extend(GArray *pairs, const struct clock_pair *next)
{
    struct clock_pair *last = pair_at(pairs, pairs->len - 1);
    if (next->ticks <= last->ticks || next->monotonic_ns <= last->monotonic_ns) {
        return;
    }
    if (pairs->len > 1 && last->monotonic_ns - last[-1].monotonic_ns < SHORTEST_LINE_NS) {
        *last = *next;
    } else {
        g_array_append_vals(pairs, next, 1);
    }
}

void trace_clock_calibrate(struct trace_clock *clock, const struct raw_file *file, const struct clock_pair *now)
{
    g_autoptr(GArray) seen = g_array_new(FALSE, FALSE, sizeof(struct clock_pair));
    g_array_append_vals(seen, now != NULL ? now : &file->header.latest, 1);
    for (guint i = 0; !file->following && i < file->chunks->len; i++) {
        g_array_append_val(seen, ((struct chunk_view *)file->chunks->pdata[i])->claimed);
    }
    g_array_sort(seen, compare_ticks);

    trace_clock_deinit(clock);
    GArray *pairs = clock->pairs = g_array_new(FALSE, FALSE, sizeof(struct clock_pair));
    const struct clock_pair start = file->header.started;
    g_array_append_val(pairs, start);
    for (guint i = 0; i < seen->len; i++) {
        extend(pairs, pair_at(seen, i));
    }
    const struct clock_pair *last = pair_at(pairs, pairs->len - 1);
    if (pairs->len == 1) {
        const struct clock_pair guess = {start.ticks + ASSUMED_TICKS_PER_NS, start.monotonic_ns + 1};
        g_array_append_val(pairs, guess);
    } else if (pairs->len > 2 && last->monotonic_ns - last[-1].monotonic_ns < SHORTEST_LINE_NS) {
        g_array_remove_index(pairs, pairs->len - 2);
    }
    trace_clock_choose_line(clock, start.ticks);
}

void trace_clock_extend(struct trace_clock *clock, const struct raw_file *file, const struct clock_pair *now)
{
    if (clock->pairs == NULL) {
        trace_clock_calibrate(clock, file, now);
    } else {
        if (clock->pairs->len == 2 * KEPT_PAIRS) {
            g_array_remove_range(clock->pairs, 1, KEPT_PAIRS);
        }
        extend(clock->pairs, now);
        trace_clock_choose_line(clock, now->ticks);
    }
}

void trace_clock_deinit(struct trace_clock *clock)
{
    g_clear_pointer(&clock->pairs, g_array_unref);
}

/* The pair that starts the line for that time. The first and last lines also cover the times beyond them. */
static const struct clock_pair *find_line(const GArray *pairs, uint64_t time, bool in_ticks)
{
    guint low = 0;
    for (guint high = pairs->len - 2; low < high;) {
        const guint middle = low + (high - low + 1) / 2;
        if ((in_ticks ? pair_at(pairs, middle)->ticks : pair_at(pairs, middle)->monotonic_ns) <= time) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return pair_at(pairs, low);
}

void trace_clock_choose_line(struct trace_clock *clock, uint64_t ticks)
{
    const struct clock_pair *from = find_line(clock->pairs, ticks, true);
    const uint64_t span = from[1].ticks - from->ticks;
    clock->from_ticks = from->ticks;
    clock->span_ticks = from == pair_at(clock->pairs, clock->pairs->len - 2) ? UINT64_MAX - from->ticks : span;
    clock->from_ns = from->monotonic_ns - pair_at(clock->pairs, 0)->monotonic_ns;
    clock->scale = (uint64_t)(((unsigned __int128)(from[1].monotonic_ns - from->monotonic_ns) << 32) / span);
}

uint64_t trace_clock_ticks(const struct trace_clock *clock, uint64_t monotonic_ns)
{
    const struct clock_pair *from = find_line(clock->pairs, monotonic_ns, false);
    const unsigned __int128 elapsed = monotonic_ns - MIN(monotonic_ns, from->monotonic_ns);
    return from->ticks +
           (uint64_t)(elapsed * (from[1].ticks - from->ticks) / (from[1].monotonic_ns - from->monotonic_ns));
}
