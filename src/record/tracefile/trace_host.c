/* The tool's implementation of the functions that src/format/writer.h needs. */
#include "format/writer.h"
#include "kernel/constants.h"

#include <errno.h>
#include <sys/mman.h>
#include <time.h>
#include <x86intrin.h>

bool trace_host_reserve(void *start, size_t size)
{
    /* Kernels before 5.14 reject this advice and cannot reserve space, so we assume that there is some. */
    return madvise(start, size, KERNEL_MADV_POPULATE_WRITE) == 0 || errno == EINVAL;
}

struct clock_pair trace_host_clock(void)
{
    /* Keeps the quickest of a few tries, since being preempted between the two clocks would skew the times of nearby
     * events. */
    struct clock_pair best = {0};
    uint64_t best_width = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        struct timespec now;
        const uint64_t before = __rdtsc();
        clock_gettime(CLOCK_MONOTONIC, &now);
        const uint64_t width = __rdtsc() - before;
        if (width <= best_width) {
            best_width = width;
            best.ticks = before + width / 2;
            best.monotonic_ns = (uint64_t)now.tv_sec * UINT64_C(1000000000) + (uint64_t)now.tv_nsec;
        }
    }
    return best;
}
