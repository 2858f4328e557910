#include "runtime/patch/alias.h"

#include "runtime/core/lock.h"
#include "runtime/core/runtime.h"
#include "runtime/core/safe_memory.h"
#include "runtime/guard/guard.h"
#include "runtime/objects/registry.h"
#include "runtime/patch/patch.h"
#include "runtime/unwind/modules.h"

#include <sys/mman.h>

#define MOST_PAGES 64U
#define READ_WRITE (PROT_READ | PROT_WRITE)

intptr_t alias_distances[ALIAS_WINDOWS];

/* A window is address space as large as a module, in reach of its code. Number 0 stands for none. */
static const struct module *window_modules[ALIAS_WINDOWS];
static uintptr_t aliased[MOST_PAGES];
static unsigned aliased_count;
static uintptr_t child_copy;

static unsigned window_for(const struct module *module)
{
    for (unsigned window = 1; window < ALIAS_WINDOWS; window++) {
        if (window_modules[window] == NULL) {
            const uintptr_t start = code_space_map_near(module->start, module->end - module->start, PROT_NONE);
            if (start == 0) {
                return 0;
            }
            window_modules[window] = module;
            alias_distances[window] = (intptr_t)(start - module->start);
        }
        if (window_modules[window] == module) {
            return window;
        }
    }
    return 0;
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
    const uintptr_t second = address + (uintptr_t)alias_distances[window];
    if (window == 0 ||
        sys_failed(sys_mmap(second, PAGE_BYTES, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1))) {
        return;
    }
    guard_lift(address, address + PAGE_BYTES);
    if (safe_read((void *)second, address, PAGE_BYTES) == PAGE_BYTES && map_again(second, address)) {
        page->alias = (uint8_t)window;
        aliased[aliased_count++] = address;
    }
    guard_restore(address, address + PAGE_BYTES);
}

static bool is_redirectable(const struct instruction *instruction)
{
    const struct operand *operand = &instruction->operands[0];
    const uintptr_t address = (uintptr_t)operand->displacement;
    return instruction->motion == MOVE_RIP_RELATIVE && instruction->operand_count != 0 && operand_is_fixed(operand) &&
           (instruction->form == FORM_PLAIN || instruction->form == FORM_JUMP) && operand->size != 0 &&
           page_floor(address) == page_floor(address + operand->size - 1);
}

bool alias_redirect(struct site *site)
{
    static struct buffer found;
    const struct operand *operand = &site->instruction.operands[0];
    const uintptr_t address = (uintptr_t)operand->displacement;
    const struct page *page = is_redirectable(&site->instruction) ? page_find(address) : NULL;
    if (page == NULL || page->alias == 0 || registry_find(address, operand->size, &found) != 0) {
        return false;
    }
    if (site->patch != NULL && site->patch->site_count == 1) {
        patch_remove(site->patch);
    }
    site->redirect = alias_address(page, address);
    if (!(site->patch != NULL || site->point != NULL ? patch_site(site) : patch_displacement(site))) {
        site->redirect = 0;
    }
    return site->redirect != 0;
}

static bool may_alias(void)
{
    return !runtime_is_threaded() && !runtime_has(OPTION_NO_PATCH) && runtime_is_recording();
}

void alias_offer(uintptr_t address)
{
    struct page *page = page_find(address);
    if (page != NULL && page->alias == 0 && may_alias()) {
        struct thread *thread = thread_self();
        runtime_lock();
        guard_open(thread);
        create(page, page_floor(address));
        guard_close(thread);
        runtime_unlock();
    }
}

void alias_consider(struct site *site, uintptr_t address, uint32_t hits)
{
    struct site_meta *meta = site_meta(site);
    if (meta != NULL) {
        meta->neighbour_hits += NEIGHBOUR_HITS_STEP;
        meta->neighbour = module_frame(address);
    }
    struct page *page = page_find(address);
    const bool is_due = (hits & (hits - 1)) == 0;
    if (!is_due || page == NULL || !may_alias()) {
        return;
    }
    runtime_lock();
    if (page->alias == 0) {
        create(page, page_floor(address));
    }
    if (alias_redirect(site) && meta != NULL) {
        meta->fate = SITE_REDIRECTED;
    }
    runtime_unlock();
}

static void take_back(uintptr_t start, uintptr_t end)
{
    for (uint32_t index = SITE_INDEX_FIRST; index <= site_pool.last; index++) {
        struct site *site = site_by_index(index);
        const struct operand *operand = &site->instruction.operands[0];
        const uintptr_t address = (uintptr_t)operand->displacement;
        if (site->redirect == 0 || address >= end || address + operand->size <= start) {
            continue;
        }
        if (site->patch != NULL) {
            patch_remove(site->patch);
        }
        if (site->patch != NULL) {
            remark(REMARK_NOT_ARMED,
                   "The code at 0x%lx could not be restored, so its accesses may be missing; use "
                   "--no-patch.",
                   site_address(site));
        }
        site->redirect = 0;
        site->attempts = 0;
    }
}

static bool any_aliased(uintptr_t start, uintptr_t end)
{
    bool any = false;
    for (unsigned i = 0; i < aliased_count; i++) {
        any |= aliased[i] < end && aliased[i] + PAGE_BYTES > start;
    }
    return any;
}

void alias_object_added(uintptr_t start, size_t size)
{
    if (any_aliased(start, start + size)) {
        take_back(start, start + size);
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
        take_back(address, address + PAGE_BYTES);
        guard_lift(address, address + PAGE_BYTES);
        if (!sys_failed(sys_mmap(address, PAGE_BYTES, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1))) {
            safe_write(address, (const void *)alias_address(page, address), PAGE_BYTES);
        }
        guard_restore(address, address + PAGE_BYTES);
        page->alias = 0;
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
