/* The two entries of the environment that carry the runtime and the trace across exec, unseen by the program. */
#ifndef ICHNAEA_RUNTIME_PROCESS_ENVIRONMENT_H
#define ICHNAEA_RUNTIME_PROCESS_ENVIRONMENT_H

#include "runtime/base/memory.h"

#include <elf.h>

struct launch {
    const Elf64_auxv_t *auxv;
    const char *trace_address; /* NULL under a bare preload */
    const char *output_path;
};

/* Reads a new program's environment, and takes the entries out. False if the runtime was not preloaded. */
bool environment_take(char **environment, struct launch *launch);

/* A copy, in `room`, of the program's `environment` with the entries added. The environment itself if it is
 * unreadable, or is that of another recording. The guard is open. */
uintptr_t environment_extend(uintptr_t environment, struct buffer *room);

#endif
