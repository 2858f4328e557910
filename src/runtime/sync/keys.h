/* Keys, which name one thing alike in every process. */
#ifndef ICHNAEA_RUNTIME_SYNC_KEYS_H
#define ICHNAEA_RUNTIME_SYNC_KEYS_H

#include "format/sync.h"
#include "runtime/arch/sys.h"
#include "runtime/base/runtime.h"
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

#define PRIVATE_SLOTS 4096U

/* The numbers of some pages that are known to be private. */
extern _Atomic uintptr_t private_pages[PRIVATE_SLOTS];

uint64_t key_look_up(struct thread *thread, uintptr_t address);

/* In shared memory it comes from the file and the offset. The guard is open, and no line lock is held. */
static inline uint64_t key_of_memory(struct thread *thread, uintptr_t address)
{
    const uintptr_t page = address >> PAGE_SHIFT;
    return likely(atomic_load_explicit(&private_pages[page % PRIVATE_SLOTS], memory_order_relaxed) == page)
               ? sync_private_key(runtime.space, address)
               : key_look_up(thread, address);
}

/* Call when the range has been mapped or unmapped. Only a shared mapping makes private memory anything else. */
void keys_mapping_changed(uintptr_t start, uintptr_t end, bool may_be_shared);

#endif
