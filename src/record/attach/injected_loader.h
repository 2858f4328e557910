/* The memory that a borrowed thread loads the runtime from: code (errand.S), then its orders, then a stack. */
#ifndef ICHNAEA_RECORD_ATTACH_INJECTED_LOADER_H
#define ICHNAEA_RECORD_ATTACH_INJECTED_LOADER_H

#define ERRAND_SIZE 0x100000
#define ERRAND_ORDERS 0x800
#define ERRAND_STACK 0x2000

#define ORDER_DLOPEN 0
#define ORDER_DLERROR 8
#define ORDER_ERRNO_LOCATION 16
#define ORDER_SYSCALL_AND_RETURN 24
#define ORDER_WAY_BACK 32
#define ORDER_PATH 40

#ifndef __ASSEMBLER__
#include <stdint.h>

struct errand_orders {
    uint64_t dlopen;
    uint64_t dlerror;
    uint64_t errno_location;
    uint64_t syscall_and_return;
    uint64_t way_back;
    char path[4096];
};

extern const char errand_code[], errand_code_end[];

/* Code that the process's libc is searched for. */
extern const char errand_syscall_and_return[], errand_syscall_and_return_end[];
extern const char errand_restorer[], errand_restorer_end[];
#endif

#endif
