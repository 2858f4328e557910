/* Blocks from the program's own allocators, which ICHNAEA_MARK_ALLOC_CHK marks. They are watched where they are. */
#ifndef ICHNAEA_RUNTIME_HEAP_POOLS_H
#define ICHNAEA_RUNTIME_HEAP_POOLS_H

#include "runtime/core/table.h"
#include "runtime/core/thread.h"

extern struct table pool_blocks;

/* The annotation, in the function that called the API. `type` is a class with the block's pointer type.
 * The guard is open. 0 or a negative errno. */
int pools_enter(struct thread *thread, size_t size, const struct class_meta *type);

/* These need the runtime lock. 0, or `class` itself, if no such block starts there. */
size_t pools_block_size(uintptr_t address);
const struct class_meta *pools_typed_class(uintptr_t address, const struct class_meta *class);

void pools_clear(void);

/* For the wrappers: malloc has handed out this address, so a pool that was there is gone. */
static inline void pools_forget(uintptr_t address)
{
    struct table_array *array = atomic_load_explicit(&pool_blocks.array, memory_order_acquire);
    struct table_slot *slot = unlikely(array != NULL) ? table_slot_for(array, address) : NULL;
    if (slot != NULL && slot->key == address) {
        slot->value = NULL;
    }
}

#endif
