/* What a system call reads and writes in its caller's memory, according to the table in format/syscalls.def. */
#ifndef ICHNAEA_RUNTIME_GATE_SHAPES_H
#define ICHNAEA_RUNTIME_GATE_SHAPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct syscall_call {
    uint64_t number;
    uint64_t args[6];
    int64_t result;     /* a negative errno on failure; set before shapes_visit_done */
    uint64_t memo[160]; /* uninitialised; keeps what the kernel overwrites, such as a socklen_t, between the visits */
};

enum span_use { SPAN_READ = 1, SPAN_WRITE = 2, SPAN_ATOMIC = 4 };

/* `use` is a set of enum span_use. All three together mean one atomic update, as of a futex word. */
typedef void span_visitor(void *context, uintptr_t start, size_t size, unsigned use);

/* Before the call: visits every range that it may touch. False if the table does not know the call, or this
 * request to it (an unknown ioctl, say), so that the caller must compare contents. Called for every system call. */
bool shapes_visit_planned(struct syscall_call *call, span_visitor *visit, void *context);

/* After the call: visits the ranges that it did touch, in that order, each within some planned range. */
void shapes_visit_done(const struct syscall_call *call, span_visitor *visit, void *context);

#endif
