#include "runtime/code/run_lengths.h"

#include "runtime/guard/shortcuts.h"
#include "runtime/objects/index.h"
#include "runtime/objects/object.h"

#include <string.h>

static struct run_lengths tables[SHORTCUT_REGIONS];

struct run_lengths run_lengths_of(unsigned region)
{
    struct run_lengths *table = &tables[region];
    if (table->unwatched == NULL) {
        table->bits = 64 - (unsigned)__builtin_clzll(shortcut_region(region).size - 1);
        table->unwatched = memory_map((size_t)1 << table->bits);
    }
    return *table;
}

/* NULL if the address has no shortcut, or its region no table. */
static uint8_t *entry_at(uintptr_t address)
{
    const unsigned region = shortcut_region_of(address);
    uint8_t *table = tables[region].unwatched;
    return table != NULL ? table + (address - shortcut_region(region).start) : NULL;
}

static void exclude_from_page(uintptr_t page, uintptr_t start, uintptr_t end)
{
    start = max_u64(start, page);
    uint8_t *first = entry_at(start);
    if (first == NULL) {
        return;
    }
    memset(first, 0, min_u64(end, page + PAGE_BYTES) - start);
    for (size_t back = 1; back <= min_u64(start - page, UINT8_MAX); back++) {
        *(first - back) = (uint8_t)min_u64(*(first - back), back);
    }
}

static void exclude_object(void *page, uint32_t index)
{
    exclude_from_page((uintptr_t)page, object_at(index)->address, object_end(object_at(index)));
}

void run_lengths_measure(uintptr_t page)
{
    run_lengths_of(shortcut_region_of(page));
    uint8_t *lengths = entry_at(page);
    for (size_t offset = 0; lengths != NULL && offset < PAGE_BYTES; offset++) {
        lengths[offset] = (uint8_t)min_u64(PAGE_BYTES - offset, UINT8_MAX);
    }
    index_visit(page, PAGE_BYTES, exclude_object, (void *)page);
}

void run_lengths_clear(uintptr_t page)
{
    exclude_from_page(page, page, page + PAGE_BYTES);
}

bool run_lengths_exclude(uintptr_t start, size_t size)
{
    bool has_shortcut = false;
    for (uintptr_t page = page_floor(start); page < start + size; page += PAGE_BYTES) {
        if (shortcut_region_of(page) != 0) {
            exclude_from_page(page, start, start + size);
            has_shortcut = true;
        }
    }
    return has_shortcut;
}
