#include "runtime/watch/sizes.h"

#include "runtime/base/memory.h"

#include <sys/mman.h>

#define LEAF_COUNT (USER_ADDRESS_END >> SIZES_LEAF_SHIFT)
/* With room for the digits of a block that starts at its very end. */
#define LEAF_BYTES (((size_t)1 << SIZES_LEAF_SHIFT) / SIZES_GRAIN + PAGE_BYTES)

uint8_t *_Atomic *sizes_leaves;

bool sizes_start(void)
{
    if (sizes_leaves == NULL) {
        sizes_leaves = memory_map(LEAF_COUNT * sizeof *sizes_leaves);
    }
    return sizes_leaves != NULL;
}

bool sizes_add_leaf(uintptr_t address)
{
    uint8_t *leaf = address < USER_ADDRESS_END && address % SIZES_GRAIN == 0 ? memory_map(LEAF_BYTES) : NULL;
    uint8_t *none = NULL;
    if (leaf != NULL && !atomic_compare_exchange_strong(&sizes_leaves[address >> SIZES_LEAF_SHIFT], &none, leaf)) {
        memory_unmap(leaf, LEAF_BYTES);
    }
    return leaf != NULL;
}

void sizes_clear(void)
{
    /* The leaves stay mapped, since a thread may still be in a wrapper. */
    for (size_t i = 0; i < LEAF_COUNT; i++) {
        if (sizes_leaves[i] != NULL) {
            SYS(madvise, sizes_leaves[i], LEAF_BYTES, MADV_DONTNEED);
        }
    }
}
