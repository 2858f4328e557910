/* How the subjects time themselves. Each prints its results as `name=number`. */
#ifndef ICHNAEA_BENCH_TIMING_H
#define ICHNAEA_BENCH_TIMING_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
#define BATCH_NS 20e6

typedef void batch_function(long count);

struct timing {
    double cpu_ns;
    double wall_ns;
    long operations; /* of all batches, for comparison with the trace */
};

static inline double now_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "cannot %s\n", what);
        exit(1);
    }
}

/* Doubles the batch until it is long enough. The shorter ones warm up, and the last gives the time of an operation. */
static inline __attribute__((always_inline)) struct timing time_batches(batch_function *batch)
{
    struct timing timing = {0};
    for (long count = 64;; count *= 2) {
        const double wall_start = now_ns(CLOCK_MONOTONIC);
        const double cpu_start = now_ns(CLOCK_THREAD_CPUTIME_ID);
        batch(count);
        const double cpu = now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start;
        const double wall = now_ns(CLOCK_MONOTONIC) - wall_start;
        timing = (struct timing){cpu / (double)count, wall / (double)count, timing.operations + count};
        if (count >= 1024 && (cpu >= BATCH_NS || wall >= 10 * BATCH_NS)) {
            return timing;
        }
    }
}

static inline void print_timing(struct timing timing)
{
    printf("ns=%f wall_ns=%f operations=%ld\n", timing.cpu_ns, timing.wall_ns, timing.operations);
}

#endif
