#include "runtime/guard/filter.h"

#include "runtime/base/lock.h"
#include "runtime/base/memory.h"
#include "runtime/guard/shortcuts.h"

#include <sys/mman.h>

/* Just below AddressSanitizer's shadow, and as far as can be from a heap that grows by brk. */
#define FILTER_END ((uintptr_t)0x7fff0000)

struct filter *guard_filter;

static uint32_t *counts;

void filter_create(void)
{
    if (counts != NULL) {
        return;
    }
    counts = memory_map(FILTER_SLOTS * sizeof *counts);
    const int64_t start = sys_mmap(FILTER_END - sizeof *guard_filter, sizeof *guard_filter, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_32BIT, -1);
    if (!sys_failed(start) && counts != NULL) {
        guard_filter = (struct filter *)start;
        guard_filter->to_length[FILTER_GUARDED] = UINT64_C(1) << 59;
    }
}

void filter_count_page(uintptr_t address, int change)
{
    if (guard_filter != NULL) {
        uint8_t *mark = &guard_filter->marks[filter_slot(address)];
        leaf_lock();
        counts[filter_slot(address)] += (uint32_t)change;
        const bool had_shortcut = *mark >= FILTER_FIRST_SHORTCUT;
        *mark = counts[filter_slot(address)] != 0 ? (uint8_t)max_u64(*mark, FILTER_GUARDED) : FILTER_CLEAR;
        if (had_shortcut && *mark == FILTER_CLEAR) {
            shortcuts_refresh_fixed();
        }
        leaf_unlock();
    }
}
