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
    uint64_t memo[192]; /* uninitialised; keeps what the kernel overwrites, such as a socklen_t, between the visits */
};

enum span_use {
    SPAN_READ = 1,
    SPAN_WRITE = 2,
    SPAN_ATOMIC = 4,
    /* Each of these comes alone, and is no access. */
    SPAN_LOOKED_UP = 8,  /* the kernel must find the page accessible, but leaves the bytes alone */
    SPAN_MAY_READ = 16,  /* the table cannot tell whether the kernel reads these bytes */
    SPAN_MAY_POINT = 32, /* they may hold pointers that the kernel follows */
};

/* `use` is a set of enum span_use. The first three together mean one atomic update, as of a futex word. */
typedef void span_visitor(void *context, uintptr_t start, size_t size, unsigned use);

enum call_knowledge {
    CALL_DESCRIBED,
    CALL_UNKNOWN,      /* it may write more, where its SPAN_MAY_READ and SPAN_MAY_POINT spans lead */
    CALL_WRITES_FREELY /* it may write anywhere */
};

/* Before the call: visits every range that it may touch. Unless the call is described, the caller must compare
 * contents. Called for every system call. */
enum call_knowledge shapes_visit_planned(struct syscall_call *call, span_visitor *visit, void *context);

/* After the call: visits the ranges that it did touch, in that order, each within some planned range. */
void shapes_visit_done(const struct syscall_call *call, span_visitor *visit, void *context);

/* Whether the call failed before the kernel came to the memory that its arguments lead to. */
bool shapes_turned_away(const struct syscall_call *call);

#endif
