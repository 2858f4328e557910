/* For subjects that print, for each call, a glob of what the log should say about it and its return. */
#ifndef PASSING_H
#define PASSING_H

#include <stdio.h>

/* Enough for each site to be patched. */
#define ROUNDS 5

#ifdef __clang__
#define TRACED __attribute__((noinline, weak))
#else
#define TRACED __attribute__((noipa))
#endif

#define CASE(call, expected)                                                                                           \
    do {                                                                                                               \
        __typeof__(call) result = call;                                                                                \
        __asm__ volatile("" : : "r"(&result) : "memory");                                                              \
        puts(expected);                                                                                                \
    } while (0)

#endif
