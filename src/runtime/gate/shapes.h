/* What a system call reads and writes in its caller's memory, according to the table in format/syscalls.def. */
#ifndef ICHNAEA_RUNTIME_GATE_SHAPES_H
#define ICHNAEA_RUNTIME_GATE_SHAPES_H

#include "runtime/arch/span.h"
#include "runtime/arch/syscall_call.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum call_knowledge {
    CALL_DESCRIBED,
    CALL_UNKNOWN,      /* it may write more, where its SPAN_MAY_READ and SPAN_MAY_POINT spans lead */
    CALL_WRITES_FREELY /* it may write anywhere */
};

/* Before the call: visits every range that it may touch. Unless the call is described, the caller must compare
 * contents. Called for every system call. */
enum call_knowledge shapes_visit_planned(struct syscall_call *call, span_visitor *visit, void *context);

/* The same, with a SPAN_POINTER before the spans that each pointer leads to. Its place is in `call->args` or in an
 * earlier span. */
enum call_knowledge shapes_visit_pointers(struct syscall_call *call, span_visitor *visit, void *context);

/* After the call: visits the ranges that it did touch, in that order, each within some planned range. */
void shapes_visit_done(const struct syscall_call *call, span_visitor *visit, void *context);

/* Whether the call failed before the kernel came to the memory that its arguments lead to. */
bool shapes_failed_early(const struct syscall_call *call);

#endif
