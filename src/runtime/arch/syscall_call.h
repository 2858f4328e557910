/* One system call of the program's. */
#ifndef ICHNAEA_RUNTIME_ARCH_SYSCALL_CALL_H
#define ICHNAEA_RUNTIME_ARCH_SYSCALL_CALL_H

#include <stdint.h>

#define SYSCALL_SIZE 2U

struct syscall_call {
    uint64_t number;
    uint64_t args[6];
    int64_t result;     /* a negative errno on failure; set before shapes_visit_done */
    uint64_t memo[192]; /* uninitialised; keeps what the kernel overwrites, such as a socklen_t, between the visits */
};

#endif
