#include "runtime/code/run_lengths.h"

#include "runtime/guard/shortcuts.h"
#include "runtime/objects/index.h"
#include "runtime/objects/object.h"

struct page_lengths {
    uintptr_t page;
    uint8_t *lengths;
};

/* Says whether it has lowered any length. */
static bool exclude_from_page(struct page_lengths table, uintptr_t start, uintptr_t end)
{
    const size_t first = max_u64(start, table.page) - table.page;
    uint8_t lowered = 0;
    for (size_t offset = first; offset < min_u64(end - table.page, PAGE_BYTES); offset++) {
        lowered |= table.lengths[offset];
        table.lengths[offset] = 0;
    }
    for (size_t back = 1; back <= min_u64(first, UINT8_MAX) && table.lengths[first - back] > back; back++) {
        table.lengths[first - back] = (uint8_t)back;
    }
    return lowered != 0;
}

static void exclude_object(void *table, uint32_t index)
{
    exclude_from_page(*(const struct page_lengths *)table, object_at(index)->address, object_end(object_at(index)));
}

void run_lengths_measure(uintptr_t page, uint8_t lengths[PAGE_BYTES])
{
    for (size_t offset = 0; offset < PAGE_BYTES; offset++) {
        lengths[offset] = (uint8_t)min_u64(PAGE_BYTES - offset, UINT8_MAX);
    }
    index_visit(page, PAGE_BYTES, exclude_object, &(struct page_lengths){page, lengths});
}

void run_lengths_exclude(uintptr_t start, size_t size)
{
    bool has_lowered = false;
    for (uintptr_t page = page_floor(start); page < start + size; page += PAGE_BYTES) {
        const struct page_lengths table = {page, shortcut_lengths(page)};
        has_lowered |= table.lengths != NULL && exclude_from_page(table, start, start + size);
    }
    if (has_lowered) {
        shortcuts_shortened();
    }
}
