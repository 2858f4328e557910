/* What the programs share: the cost of serving a request, and one way to report the outcome. */
#ifndef BUGBENCH_WORKLOAD_H
#define BUGBENCH_WORKLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum { REQUESTS = 2000, PAYLOAD_SIZE = 16384 };

/* Hashes that much of a constant payload, so that a run is long enough to time. */
static inline uint32_t process_payload(size_t size)
{
    static const unsigned char payload[PAYLOAD_SIZE] = "payload";
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ payload[i]) * 16777619U;
    }
    __asm__ __volatile__("" : "+r"(hash) : : "memory");
    return hash;
}

/* Returns the exit status. */
static inline int expect_equal(const char *what, long found, long expected)
{
    if (found != expected) {
        printf("FAILED: %s is %ld, not %ld\n", what, found, expected);
    } else {
        printf("ok: %s is %ld\n", what, found);
    }
    return found != expected;
}

#endif
