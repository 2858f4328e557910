#include "runtime/patch/alias.h"

#include "runtime/core/lock.h"
#include "runtime/core/runtime.h"
#include "runtime/core/safe_memory.h"
#include "runtime/core/text.h"
#include "runtime/guard/guard.h"
#include "runtime/objects/index.h"
#include "runtime/patch/code_space.h"
#include "runtime/patch/neighbours.h"
#include "runtime/unwind/modules.h"

#include <sys/mman.h>

#define MOST_PAGES 64U
#define READ_WRITE (PROT_READ | PROT_WRITE)

struct alias_window alias_windows[ALIAS_WINDOWS];

static const struct module *window_modules[ALIAS_WINDOWS];
static uintptr_t aliased[MOST_PAGES];
static unsigned aliased_count;
static uintptr_t child_copy;

static bool open_window(unsigned number, const struct module *module)
{
    const size_t module_size = module->end - module->start;
    const unsigned bits = 64 - (unsigned)__builtin_clzll(module_size - 1);
    const uintptr_t start = code_space_map_near(module->start, module_size + ((size_t)1 << bits), PROT_NONE);
    if (start == 0 || SYS(mprotect, start + module_size, (size_t)1 << bits, READ_WRITE) != 0) {
        return false;
    }
    window_modules[number] = module;
    alias_windows[number] =
        (struct alias_window){module->start, (intptr_t)(start - module->start), (uint8_t *)(start + module_size), bits};
    return true;
}

static unsigned window_for(const struct module *module)
{
    for (unsigned number = 1; number < ALIAS_WINDOWS; number++) {
        if (window_modules[number] == module || window_modules[number] == NULL) {
            return window_modules[number] == module || open_window(number, module) ? number : 0;
        }
    }
    return 0;
}

static uint8_t *clearance_at(uintptr_t address)
{
    const struct alias_window *window = &alias_windows[page_find(address)->alias];
    return window->clearances + (address - window->module_start);
}

/* Takes a range that lies within one page. */
static void block(uintptr_t start, uintptr_t end)
{
    uint8_t *first = clearance_at(start);
    memset(first, 0, end - start);
    for (size_t back = 1; back <= min_u64(start % PAGE_BYTES, UINT8_MAX); back++) {
        *(first - back) = (uint8_t)min_u64(*(first - back), back);
    }
}

static void block_object(void *page, uint32_t index)
{
    const struct object *object = object_at(index);
    block(max_u64(object->address, (uintptr_t)page), min_u64(object_end(object), (uintptr_t)page + PAGE_BYTES));
}

static void survey(uintptr_t page)
{
    uint8_t *clearances = clearance_at(page);
    for (size_t offset = 0; offset < PAGE_BYTES; offset++) {
        clearances[offset] = (uint8_t)min_u64(PAGE_BYTES - offset, UINT8_MAX);
    }
    index_visit(page, PAGE_BYTES, block_object, (void *)page);
}

/* Puts another mapping of the shared page at `from` in place of the page at `to`. */
static bool map_again(uintptr_t from, uintptr_t to)
{
    return SYS(mremap, from, 0, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, to) == (int64_t)to;
}

static void create(struct page *page, uintptr_t address)
{
    const struct module *module = module_at(address);
    const bool suitable = module != NULL && aliased_count < MOST_PAGES && page->protection == READ_WRITE &&
                          (page->flags & (PAGE_GUARDED | PAGE_SHARED)) == PAGE_GUARDED;
    const unsigned window = suitable ? window_for(module) : 0;
    const uintptr_t second = address + (uintptr_t)alias_windows[window].distance;
    if (window == 0 ||
        sys_failed(sys_mmap(second, PAGE_BYTES, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1))) {
        return;
    }
    guard_lift(address, address + PAGE_BYTES);
    if (safe_read((void *)second, address, PAGE_BYTES) == PAGE_BYTES && map_again(second, address)) {
        page->alias = (uint8_t)window;
        aliased[aliased_count++] = address;
        survey(address);
        index_epoch++;
    }
    guard_restore(address, address + PAGE_BYTES);
}

bool alias_offer(uintptr_t address)
{
    struct page *page = page_find(address);
    if (page == NULL || runtime_is_threaded() || runtime_has(OPTION_NO_PATCH) || !runtime_is_recording()) {
        return false;
    }
    if (page->alias == 0) {
        runtime_lock();
        create(page, page_floor(address));
        runtime_unlock();
    }
    return page->alias != 0;
}

void alias_object_added(uintptr_t start, size_t size)
{
    bool any = false;
    for (unsigned i = 0; i < aliased_count; i++) {
        if (aliased[i] < start + size && aliased[i] + PAGE_BYTES > start) {
            block(max_u64(start, aliased[i]), min_u64(start + size, aliased[i] + PAGE_BYTES));
            any = true;
        }
    }
    if (any) {
        neighbours_take_back(start, start + size);
    }
}

void alias_undo(uintptr_t start, uintptr_t end)
{
    for (unsigned i = aliased_count; i-- > 0;) {
        const uintptr_t address = aliased[i];
        if (address >= end || address + PAGE_BYTES <= start) {
            continue;
        }
        struct page *page = page_find(address);
        neighbours_take_back(address, address + PAGE_BYTES);
        guard_lift(address, address + PAGE_BYTES);
        if (!sys_failed(sys_mmap(address, PAGE_BYTES, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1))) {
            safe_write(address, (const void *)alias_address(page, address), PAGE_BYTES);
        }
        guard_restore(address, address + PAGE_BYTES);
        memset(clearance_at(address), 0, PAGE_BYTES);
        page->alias = 0;
        index_epoch++;
        aliased[i] = aliased[--aliased_count];
    }
}

void alias_before_fork(void)
{
    if (aliased_count == 0) {
        return;
    }
    const int64_t copy =
        sys_mmap(0, aliased_count * PAGE_BYTES, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1);
    if (sys_failed(copy)) {
        alias_undo(0, USER_ADDRESS_END);
        return;
    }
    child_copy = (uintptr_t)copy;
    for (unsigned i = 0; i < aliased_count; i++) {
        safe_read((void *)(child_copy + i * PAGE_BYTES), alias_address(page_find(aliased[i]), aliased[i]), PAGE_BYTES);
    }
}

void alias_after_fork(bool in_child)
{
    for (unsigned i = 0; in_child && i < aliased_count; i++) {
        const uintptr_t address = aliased[i];
        guard_lift(address, address + PAGE_BYTES);
        map_again(child_copy + i * PAGE_BYTES, alias_address(page_find(address), address));
        map_again(child_copy + i * PAGE_BYTES, address);
        guard_restore(address, address + PAGE_BYTES);
    }
    if (aliased_count != 0) {
        memory_unmap((void *)child_copy, aliased_count * PAGE_BYTES);
    }
}
