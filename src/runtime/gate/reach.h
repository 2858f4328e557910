/*
 * Whether a call that the table does not describe could have read a watched object. A comparison finds what such a call
 * writes, but a read leaves no mark.
 *
 * The kernel can read only where it is pointed: by an argument, by a word of the struct that an argument points to, or
 * by a word of what that word points to. So each word there is taken for a pointer. It reaches REACH_BYTES, or as far
 * as a number beside it says, if that is more.
 */
#ifndef ICHNAEA_RUNTIME_GATE_REACH_H
#define ICHNAEA_RUNTIME_GATE_REACH_H

#include "runtime/arch/span.h"
#include "runtime/arch/syscall_call.h"
#include "runtime/signal/actions.h"

enum {
    REACH_BYTES = 4096,
    REACH_LONGEST = 1 << 30,  /* a greater number is not taken for a length */
    REACH_STRUCT_BYTES = 256, /* how much of a struct of unknown size is searched for pointers */
};

struct thread;

/* Call these two with the guard open and no lock held. */
bool reach_covers_object(struct thread *thread, uintptr_t start, size_t size);
bool reach_points_to_object(struct thread *thread, uintptr_t start, size_t size);

/* Visits, as SPAN_MAY_READ, each range that the pointers there may lead to. */
void reach_visit(struct thread *thread, uintptr_t start, size_t size, span_visitor *visit, void *context);

/* Such as "ioctl request 0x5401". */
void reach_name_call(char *text, size_t room, const struct syscall_call *call);

/* Tells the user of a call that could reach an object, unless its result shows that it read nothing. */
void reach_report(const struct syscall_call *call);

#endif
