#include "runtime/guard/shortcuts.h"

#include "runtime/base/lock.h"
#include "runtime/guard/stop.h"

#include <string.h>

struct shortcut_hooks shortcut_hooks;

LARGE_STATIC static uintptr_t pages[FILTER_MARKS];
LARGE_STATIC static struct range fixed_operands[FILTER_FIXED_OPERANDS];
static unsigned fixed_count;

/* The number of the page's shortcut, or 0. */
static unsigned number_of(uintptr_t page)
{
    const unsigned mark = guard_filter != NULL ? guard_filter->marks[filter_slot(page)] : FILTER_CLEAR;
    return mark >= FILTER_FIRST_SHORTCUT && pages[mark] == page ? mark : 0;
}

uint8_t *shortcut_lengths(uintptr_t page)
{
    const unsigned number = number_of(page);
    return number != 0 ? guard_filter->lengths[number] : NULL;
}

static uintptr_t where_to_reach(struct range operand)
{
    const unsigned number = number_of(page_floor(operand.start));
    const bool passes =
        number != 0 && guard_filter->lengths[number][operand.start % PAGE_BYTES] >= operand.end - operand.start;
    return operand.start + (passes ? guard_filter->to_length[number] + guard_filter->to_view[number] : 0);
}

void shortcuts_refresh_fixed(void)
{
    ASSERT(leaf_lock_is_held());
    for (unsigned i = 0; i < fixed_count; i++) {
        atomic_store_explicit(&guard_filter->fixed[i], where_to_reach(fixed_operands[i]), memory_order_release);
    }
}

uintptr_t shortcut_fixed(uintptr_t address, size_t size)
{
    const struct range operand = {address, address + size};
    leaf_lock();
    unsigned i = 0;
    while (i < fixed_count && (fixed_operands[i].start != operand.start || fixed_operands[i].end != operand.end)) {
        i++;
    }
    const uintptr_t view = where_to_reach(operand);
    const bool has_word = i < FILTER_FIXED_OPERANDS && view != address;
    if (has_word) {
        fixed_operands[i] = operand;
        fixed_count += i == fixed_count;
        guard_filter->fixed[i] = view;
    }
    leaf_unlock();
    return has_word ? (uintptr_t)&guard_filter->fixed[i] : 0;
}

void shortcuts_shortened(void)
{
    leaf_lock();
    shortcuts_refresh_fixed();
    leaf_unlock();
    stop_interrupt_others(thread_self());
}

void shortcuts_revoke(uintptr_t start, uintptr_t end)
{
    ASSERT(leaf_lock_is_held());
    bool any = false;
    for (uintptr_t page = start; page < end; page += PAGE_BYTES) {
        if (number_of(page) != 0) {
            guard_filter->marks[filter_slot(page)] = FILTER_GUARDED;
            any = true;
        }
    }
    if (any) {
        shortcuts_shortened();
    }
}

/* A number that no page has, or 0. The numbers are taken in turn, so the page that loses one has had it longest. */
static unsigned take_number(bool insists)
{
    static unsigned turn;
    const unsigned number = FILTER_FIRST_SHORTCUT + turn++ % (FILTER_MARKS - FILTER_FIRST_SHORTCUT);
    if (number_of(pages[number]) == number && insists) {
        shortcuts_revoke(pages[number], pages[number] + PAGE_BYTES);
    }
    return number_of(pages[number]) != number ? number : 0;
}

static bool grant(uintptr_t page, bool insists)
{
    const intptr_t distance = guard_view_hint(page_find(page), page);
    const bool is_free = guard_filter->marks[filter_slot(page)] == FILTER_GUARDED;
    const unsigned number = distance == 0 ? 0 : is_free ? take_number(insists) : number_of(page);
    if (number == 0) {
        return false;
    }
    /* A stub may be reading the table, and must not find a length that is too great even for a moment. */
    uint8_t lengths[PAGE_BYTES];
    shortcut_hooks.measure(page, lengths);
    memcpy(guard_filter->lengths[number], lengths, sizeof lengths);
    pages[number] = page;
    guard_filter->to_length[number] = (uintptr_t)guard_filter->lengths[number] - page;
    guard_filter->to_view[number] = (uintptr_t)distance - guard_filter->to_length[number];
    atomic_thread_fence(memory_order_release);
    guard_filter->marks[filter_slot(page)] = (uint8_t)number;
    shortcuts_refresh_fixed();
    return true;
}

bool shortcut_request(uintptr_t address, bool insists)
{
    const uintptr_t page = page_floor(address);
    if (guard_filter == NULL || !runtime_may_optimise() || !runtime_is_recording()) {
        return false;
    }
    if (insists) {
        mirror_request(address);
    }
    if (guard_view_hint(page_find(page), page) == 0 || (!insists && number_of(page) != 0)) {
        return number_of(page) != 0;
    }
    runtime_lock();
    leaf_lock();
    const bool is_granted = grant(page, insists);
    leaf_unlock();
    runtime_unlock();
    return is_granted;
}

struct view shortcut_near_view(uintptr_t address)
{
    const struct page *page = page_find(address);
    return (struct view){page != NULL ? mirrors[page->mirror].distance : 0};
}
