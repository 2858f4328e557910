/* The layout of the mapping from which a thread of the target loads the runtime: code (injected_loader.S), then its
 * arguments, then a stack. */
#ifndef ICHNAEA_RECORD_ATTACH_INJECTED_LOADER_H
#define ICHNAEA_RECORD_ATTACH_INJECTED_LOADER_H

#define INJECTED_SIZE 0x100000
#define INJECTED_ARGUMENTS 0x800
#define INJECTED_STACK 0x2000

#define ARGUMENT_DLOPEN 0
#define ARGUMENT_DLERROR 8
#define ARGUMENT_ERRNO_LOCATION 16
#define ARGUMENT_SYSCALL_AND_RETURN 24
#define ARGUMENT_RESTORE_FRAME 32
#define ARGUMENT_PATH 40

#ifndef __ASSEMBLER__
#include <stdint.h>

struct injected_arguments {
    uint64_t dlopen;
    uint64_t dlerror;
    uint64_t errno_location;
    uint64_t syscall_and_return;
    uint64_t restore_frame;
    char path[4096];
};

extern const char injected_code[], injected_code_end[];

/* Byte sequences to search for in the target's libc. */
extern const char injected_syscall_and_return[], injected_syscall_and_return_end[];
extern const char injected_restorer[], injected_restorer_end[];
#endif

#endif
