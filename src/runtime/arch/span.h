/* A range of the program's memory, and what an instruction or a system call does to it. */
#ifndef ICHNAEA_RUNTIME_ARCH_SPAN_H
#define ICHNAEA_RUNTIME_ARCH_SPAN_H

#include <stddef.h>
#include <stdint.h>

enum span_use {
    SPAN_READ = 1,
    SPAN_WRITE = 2,
    SPAN_ATOMIC = 4,
    /* Each of these comes alone, and is no access. */
    SPAN_LOOKED_UP = 8,  /* the kernel must find the page accessible, but leaves the bytes alone */
    SPAN_MAY_READ = 16,  /* the table cannot tell whether the kernel reads these bytes */
    SPAN_MAY_POINT = 32, /* they may hold pointers that the kernel follows */
    SPAN_POINTER = 64,   /* the spans that follow are reached through the pointer that is stored here */
};

/* `use` is a set of enum span_use. The first three together mean one atomic update, as of a futex word. */
typedef void span_visitor(void *context, uintptr_t start, size_t size, unsigned use);

struct span {
    uintptr_t start;
    size_t size;
    unsigned use; /* enum span_use */
};

#endif
