/* What an exec will make of a file, and so how the runtime can get into the program. Both the tool and the runtime ask,
 * so this uses no libc. */
#ifndef ICHNAEA_KERNEL_EXECUTABLE_H
#define ICHNAEA_KERNEL_EXECUTABLE_H

#include "format/exec_request.h"

#include <stdbool.h>

/* A file that cannot be read, or is in no format that we know, has none of these set. A preload is then worth a try. */
struct executable {
    bool is_missing;
    bool lacked_descriptor;
    bool needs_injection; /* glibc's dynamic linker will not run */
    enum exec_obstacle obstacle;
    const char *defect; /* what is wrong, under OBSTACLE_MALFORMED */
};

/* The arguments are those of execveat. It follows #! lines, and judges privileges by the caller's credentials. */
struct executable executable_examine(int folder, const char *path, int flags);

/* The same for an ELF file that is open, without regard to privileges. */
struct executable executable_examine_elf(int file);

/* The tool and the runtime each define this. It makes a system call, and returns a negative errno on failure. */
int64_t executable_host_call(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d);

#endif
