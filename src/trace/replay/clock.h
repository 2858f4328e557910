/* Converting between ticks and nanoseconds, by linear interpolation between pairs of readings of both clocks. */
#ifndef ICHNAEA_TRACE_REPLAY_CLOCK_H
#define ICHNAEA_TRACE_REPLAY_CLOCK_H

#include "trace/replay/raw_file.h"

struct trace_clock {
    GArray *pairs; /* rising on both clocks */

    /* The line between two pairs that was used last. */
    uint64_t from_ticks;
    uint64_t span_ticks;
    uint64_t from_ns;
    uint64_t scale; /* nanoseconds for 2^32 ticks */
};

/* `now` is a further pair, or NULL. Call it again to take in new chunks. */
void trace_clock_calibrate(struct trace_clock *clock, const struct raw_file *file, const struct clock_pair *now);
/* Adds one later pair, and forgets all but the first and those of the last hour or more. */
void trace_clock_extend(struct trace_clock *clock, const struct raw_file *file, const struct clock_pair *now);
void trace_clock_deinit(struct trace_clock *clock);

void trace_clock_choose_line(struct trace_clock *clock, uint64_t ticks);

static inline uint64_t trace_clock_span_ns(const struct trace_clock *clock, uint64_t ticks)
{
    return (uint64_t)((unsigned __int128)ticks * clock->scale >> 32);
}

/* Since the start of the recording. */
static inline uint64_t trace_clock_ns(struct trace_clock *clock, uint64_t ticks)
{
    if (ticks - clock->from_ticks >= clock->span_ticks) {
        trace_clock_choose_line(clock, ticks);
        ticks = MAX(ticks, clock->from_ticks);
    }
    return clock->from_ns + trace_clock_span_ns(clock, ticks - clock->from_ticks);
}

uint64_t trace_clock_ticks(const struct trace_clock *clock, uint64_t monotonic_ns);

#endif
