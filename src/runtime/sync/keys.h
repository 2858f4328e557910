/* Keys, which name one thing alike in every process. */
#ifndef ICHNAEA_RUNTIME_SYNC_KEYS_H
#define ICHNAEA_RUNTIME_SYNC_KEYS_H

#include "format/sync.h"
#include "runtime/base/table.h"
#include "runtime/base/thread.h"

static inline uint64_t key_hashed(enum sync_primitive primitive, uint64_t first, uint64_t second)
{
    return hash_mix(hash_mix(primitive, first), second) | SYNC_KEY_HASHED;
}

/* What the end of a process, or its exec, releases: either may close a pipe that another process reads. */
static inline uint64_t key_of_closing(void)
{
    return key_hashed(PRIMITIVE_PROCESS, 0, 0);
}

/* In shared memory it comes from the file and the offset. The guard is open, and no line lock is held. */
uint64_t key_of_memory(struct thread *thread, uintptr_t address);

/* Call when the range has been mapped or unmapped. Only a shared mapping makes private memory anything else. */
void keys_mapping_changed(uintptr_t start, uintptr_t end, bool may_be_shared);

#endif
