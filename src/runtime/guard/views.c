#include "runtime/guard/views.h"

#include "runtime/arch/xstate.h"
#include "runtime/base/lock.h"
#include "runtime/guard/program_memory.h"
#include "runtime/guard/widening.h"

/* How many of a range's pages there are, and how many are in each state. */
struct census {
    size_t pages;
    size_t guarded;
    size_t moved;
    size_t closed; /* in place, and less accessible than the program made them */
};

static struct census take_census(uintptr_t start, size_t size)
{
    const uintptr_t end = range_end(start, size);
    struct census census = {.pages = (page_ceil(end) - page_floor(start)) / PAGE_BYTES};
    FOR_EACH_PAGE (page, address, start, end) {
        const bool is_moved = (page->flags & PAGE_MOVED) != 0;
        if ((page->flags & PAGE_GUARDED) != 0) {
            census.guarded++;
            census.moved += is_moved;
            census.closed += !is_moved && mprotect_present_protection(page) != page->protection;
        }
    }
    return census;
}

bool guard_find_view(uintptr_t start, size_t size, struct view *view)
{
    *view = (struct view){0};
    if (guard_key_bits != 0 || size == 0) {
        return true;
    }
    const struct census census = take_census(start, size);
    if (census.pages == 1) {
        view->distance = guard_view_hint(page_find(start), start);
    } else if (census.moved == census.pages && moves_distance(start) == moves_distance(start + size - 1)) {
        view->distance = moves_distance(start);
    }
    return view->distance != 0 || census.moved + census.closed == 0;
}

bool guard_divides(uintptr_t start, size_t size)
{
    if (guard_key_bits != 0 || start % PAGE_BYTES + size <= PAGE_BYTES) {
        return false;
    }
    const struct census census = take_census(start, size);
    const size_t away = runtime_is_threaded() ? census.guarded : census.moved;
    return away != 0 && away != census.pages;
}

struct view guard_acquire(struct thread *thread, uintptr_t start, size_t size)
{
    struct view view;
    if (likely(guard_find_view(start, size, &view))) {
        return view;
    }
    /* All of the range is pinned, so that no part of it can lose its guard and go back meanwhile. */
    if (runtime_is_threaded() && start % PAGE_BYTES + size > PAGE_BYTES) {
        widening_add(thread, start, range_end(start, size));
    }
    leaf_lock();
    if (runtime_is_threaded()) {
        moves_take_out(start, range_end(start, size));
    }
    if (!guard_find_view(start, size, &view)) {
        guard_acquire_in_place(thread, start, size);
    }
    leaf_unlock();
    return view;
}

void guard_close_in_saved_state(uintptr_t area, uint64_t components, bool compacted)
{
    if (guard_key_bits == 0 || (components >> XSTATE_KEY_RIGHTS & 1U) == 0) {
        return;
    }
    const uint32_t rights = cpu_key_rights() | guard_key_closed;
    program_write(area + xstate_offset(components, compacted, XSTATE_KEY_RIGHTS), &rights, sizeof rights);
    uint64_t present = 0;
    program_load(area + XSTATE_HEADER, &present);
    present |= UINT64_C(1) << XSTATE_KEY_RIGHTS;
    program_write(area + XSTATE_HEADER, &present, sizeof present);
}
