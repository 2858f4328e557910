#include "runtime/sync/keys.h"

#include "runtime/base/lock.h"
#include "runtime/base/maps.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/pages.h"
#include "runtime/sync/memos.h"

LARGE_STATIC _Atomic uintptr_t private_pages[PRIVATE_SLOTS];
/* What threads remember of shared mappings holds while this stays the same. */
static _Atomic uint32_t mapping_changes;

static uint64_t key_in(const struct shared_range *range, uintptr_t address)
{
    return key_hashed(PRIMITIVE_NONE, range->file, range->file_offset + (address - range->start));
}

static const struct shared_range *recent_range(const struct sync_memos *memos, uintptr_t address)
{
    for (size_t i = 0; memos != NULL && i < COUNT_OF(memos->shared); i++) {
        const struct shared_range *range = &memos->shared[i];
        if (address >= range->start && address < range->end && range->changes == mapping_changes) {
            return range;
        }
    }
    return NULL;
}

uint64_t key_look_up(struct thread *thread, uintptr_t address)
{
    struct sync_memos *memos = sync_memos(thread);
    const struct shared_range *recent = recent_range(memos, address);
    if (recent != NULL) {
        return key_in(recent, address);
    }
    const uint32_t changes = mapping_changes;
    struct mapping mapping = {0};
    runtime_lock();
    /* The guard may have mapped a private page twice, which makes it look shared. */
    const bool is_shared = (!page_has(address, PAGE_KNOWN) || page_has(address, PAGE_SHARED)) &&
                           maps_find(address, &mapping) && mapping.shared;
    runtime_unlock();
    if (!is_shared) {
        private_pages[(address >> PAGE_SHIFT) % PRIVATE_SLOTS] = address >> PAGE_SHIFT;
        return sync_private_key(runtime.space, address);
    }
    /* Without /proc the file is unknown, and the address is the best guess: a fork keeps it. */
    const struct shared_range range = {mapping.start, mapping.end, hash_mix(mapping.device, mapping.inode),
                                       mapping.is_partial ? mapping.start : mapping.file_offset, changes};
    if (memos != NULL) {
        memos->shared[memos->shared_count++ % COUNT_OF(memos->shared)] = range;
    }
    return key_in(&range, address);
}

void keys_mapping_changed(uintptr_t start, uintptr_t end, bool may_be_shared)
{
    mapping_changes++;
    const uintptr_t first = start >> PAGE_SHIFT;
    const uintptr_t pages = may_be_shared ? min_u64((page_ceil(end) >> PAGE_SHIFT) - first, PRIVATE_SLOTS) : 0;
    for (uintptr_t page = first; page < first + pages; page++) {
        atomic_store_explicit(&private_pages[page % PRIVATE_SLOTS], 0, memory_order_relaxed);
    }
}
