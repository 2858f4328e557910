#include "runtime/guard/widening.h"

#include "runtime/base/lock.h"
#include "runtime/base/maps.h"
#include "runtime/base/module.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/program_memory.h"
#include "runtime/guard/userfault.h"
#include "runtime/guard/views.h"

#include <sys/mman.h>

/* The mapping as the program has made it. A page with an entry counts as a mapping of its own. */
static bool find_program_mapping(uintptr_t address, struct mapping *mapping)
{
    *mapping = (struct mapping){.end = page_floor(address) + PAGE_BYTES};
    if (page_has(address, PAGE_KNOWN)) {
        mapping->protection = page_find(address)->protection;
        mapping->shared = page_has(address, PAGE_SHARED);
        return true;
    }
    const struct module *module = module_at(address);
    return (module == NULL || !module->is_ours) && maps_find(address, mapping);
}

/* The end of the program's accessible memory from `start` on, up to `end`. Sets `has_code` if it meets any. */
static uintptr_t accessible_end(uintptr_t start, uintptr_t end, bool *has_code)
{
    for (struct mapping mapping; start < end && find_program_mapping(start, &mapping);) {
        if (mapping.protection == PROT_NONE) {
            break;
        }
        *has_code |= (mapping.protection & (PROT_EXEC | PROT_WRITE)) == PROT_EXEC;
        start = mapping.end;
    }
    return min_u64(start, end);
}

/* A stack grows by copying its lowest page's protection, so that must not be a guarded one. */
static void grow_stack_below(const struct thread *thread, uintptr_t start)
{
    uint64_t below;
    if (start - page_floor(thread->regs.gpr[RSP]) + PAGE_BYTES < 2 * PAGE_BYTES) {
        program_load(page_floor(start) - sizeof below, &below);
    }
}

size_t guard_accessible_size(const struct thread *thread, uintptr_t start, size_t size)
{
    bool has_code = false;
    runtime_lock();
    grow_stack_below(thread, start);
    const uintptr_t end = accessible_end(start, range_end(start, size), &has_code);
    runtime_unlock();
    return end - start;
}

bool guard_allows_copy(uintptr_t start, size_t size)
{
    const uintptr_t end = range_end(start, size);
    runtime_lock();
    bool allows = !userfault_overlaps(start, end);
    for (struct mapping mapping; allows && start < end; start = mapping.end) {
        allows =
            find_program_mapping(start, &mapping) && !mapping.shared && mapping.protection == (PROT_READ | PROT_WRITE);
    }
    runtime_unlock();
    return allows;
}

void widening_add(struct thread *thread, uintptr_t start, uintptr_t end)
{
    bool has_code = false;
    runtime_lock();
    grow_stack_below(thread, start);
    struct buffer *list = &thread->guard.pinned_pages;
    /* Moving a page would end its registration with userfaultfd. */
    const bool can_move = accessible_end(start, end, &has_code) == end && !has_code && !userfault_overlaps(start, end);
    struct range *pinned = can_move ? buffer_extend(list, sizeof *pinned) : NULL;
    if (pinned != NULL) {
        *pinned = (struct range){start, end};
        list->size -= guard_pin(start, end - start) != 0 ? sizeof *pinned : 0;
    }
    runtime_unlock();
}

void widening_end(struct thread *thread)
{
    const struct range *pinned = (const struct range *)thread->guard.pinned_pages.bytes;
    runtime_lock();
    for (size_t i = thread->guard.pinned_pages.size / sizeof *pinned; i-- > 0;) {
        thread->guard.pinned_pages.size -= sizeof *pinned;
        guard_unpin(pinned[i].start, pinned[i].end - pinned[i].start);
    }
    runtime_unlock();
}
