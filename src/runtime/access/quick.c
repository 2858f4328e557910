#include "runtime/access/quick.h"

#include "runtime/access/access.h"
#include "runtime/arch/span.h"
#include "runtime/arch/thunk_run.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/base/table.h"
#include "runtime/code/neighbours.h"
#include "runtime/guard/views.h"
#include "runtime/log/log.h"
#include "runtime/objects/index.h"
#include "runtime/objects/object.h"
#include "runtime/objects/observers.h"
#include "runtime/objects/unlocked.h"
#include "runtime/unwind/stacks.h"

/* Counts the objects of a list that overlap the range that is being looked up, and keeps one of them. */
static unsigned overlapping(uint32_t list, struct lookup_cache_entry *lookup)
{
    unsigned count = 0;
    for (; list != 0; list = list_rest(list)) {
        const struct object *object = object_at(list_object(list));
        if (object->address < lookup->address + lookup->size && object_end(object) > lookup->address) {
            lookup->object = object;
            count++;
        }
    }
    return count;
}

/* Fills in the cache entry. False if the access crosses a line, or touches several objects or a shared one. */
static __attribute__((noinline)) bool look_up(struct thread *thread, struct lookup_cache_entry *lookup,
                                              uintptr_t address, uint32_t size)
{
    if ((address ^ (address + size - 1)) >= LINE_BYTES) {
        return false;
    }
    *lookup = (struct lookup_cache_entry){.address = address, .size = size, .epoch = page_epoch};
    const struct page *page = page_find(address);
    lookup->distance = guard_view_hint(page, address);
    if (page == NULL || (page->covering == 0 && line_first(page, address) == 0)) {
        return true;
    }
    struct trace_lock *lock = runtime_is_threaded() ? &line_locks[line_lock_number(address)] : NULL;
    if (lock != NULL) {
        lock_take(lock, thread->lock_owner, LOCK_PRIVATE);
    }
    const unsigned count = overlapping(page->covering, lookup) + overlapping(line_first(page, address), lookup);
    if (lock != NULL) {
        lock_release(lock, thread->lock_owner);
    }
    const bool is_common = count == 0 || (count == 1 && (page->flags & PAGE_SHARED) == 0);
    lookup->size = is_common ? size : 0;
    return is_common;
}

ALWAYS_INLINE bool run_at(struct thread *thread, const struct site *site, uintptr_t address, struct view view)
{
    const bool done = likely(site->instruction.is_explicit)
                          ? thunk_run_plain(view_address(view, address), site->thunk)
                          : access_run_viewed(thread, site, 0, (struct operand_views){{view}});
    if (likely(done)) {
        site_took_effect(thread, site);
    }
    return done;
}

ALWAYS_INLINE void finish(struct thread *thread, const struct site *site, uintptr_t address, struct view view,
                          bool done)
{
    guard_close_view(thread, view, address);
    if (likely(done)) {
        site_continue(thread, site);
    } else {
        site_repeat(thread, site);
    }
}

/* False if the lookup is out of date. */
ALWAYS_INLINE bool run_unlogged(struct thread *thread, struct site *site, const struct lookup_cache_entry *lookup)
{
    const uintptr_t address = lookup->address;
    if (runtime_is_threaded()) {
        unlocked_begin(thread, address);
        if (unlikely(lookup->epoch != page_epoch)) {
            unlocked_end(thread);
            return false;
        }
    }
    const struct view view = guard_enter_view(thread, address, lookup->distance);
    const bool done = run_at(thread, site, address, view);
    unlocked_end(thread);
    if (lookup->object == NULL) {
        neighbours_count(site, address);
    }
    finish(thread, site, address, view, done);
    return true;
}

/* An object in a frame ends when the frame is found to be gone, which takes a walk of the stack. So the thread
 * remembers from where the general path has found the frame alive, and this says whether it is there again. A shallow
 * stack could not tell such places apart. */
static bool frame_is_known_alive(struct thread *thread, const struct object *object, uint32_t stack)
{
    const uint64_t key = hash_mix(hash_mix(0, (uint64_t)stack << 32 | object->id), thread->regs.gpr[RSP]);
    uint64_t *known = &thread->lifetimes.live_frames[key % COUNT_OF(thread->lifetimes.live_frames)];
    const bool is_known = *known == key && runtime.depth >= TRACE_DEFAULT_DEPTH;
    /* If the general path ends the object, its id never comes again. */
    *known = key;
    return is_known || thread->lifetimes.frame_bindings.size == 0;
}

/* Under the line's lock, if one is needed. False if the general path must serve the access. */
ALWAYS_INLINE bool run_logged(struct thread *thread, struct site *site, const struct lookup_cache_entry *lookup,
                              uint64_t not_before)
{
    const struct object *object = lookup->object;
    const uintptr_t address = lookup->address;
    const unsigned use = site->instruction.operands[0].use;
    const uintptr_t start = max_u64(address, object->address);
    const size_t length = min_u64(address + lookup->size, object_end(object)) - start;
    const size_t size = RECORD_ALIGN(sizeof(struct access_record) + ((use & SPAN_WRITE) != 0 ? 2 * length : length));
    const uint64_t time = max_u64(cpu_ticks(), max_u64(thread->log.last_time, not_before) + 1);
    struct access_record *record = log_reserve(thread, size, time);
    if (unlikely(record == NULL)) {
        return false;
    }
    thread->log.last_time = time;

    const struct view view = guard_enter_view(thread, address, lookup->distance);
    const uint32_t stack = stack_capture(thread, site_address(site))->id;
    if (unlikely(object->observer == OBSERVER_IN_FRAME) && !frame_is_known_alive(thread, object, stack)) {
        guard_close_view(thread, view, address);
        return false;
    }
    uint8_t *values = (uint8_t *)(record + 1);
    ((uint64_t *)record)[size / 8 - 1] = 0;
    *record = (struct access_record){.timed = {RECORD_HEAD(RECORD_ACCESS, size), stack, time},
                                     .object = object->id,
                                     .length = (uint32_t)length,
                                     .offset = (uint32_t)(start - object->address),
                                     .flags = (uint16_t)use,
                                     .via = ACCESS_VIA_CPU};
    view_read(view, values, start, length, false);
    const bool done = run_at(thread, site, address, view);
    if (likely(done)) {
        if ((use & SPAN_WRITE) != 0) {
            view_read(view, values + length, start, length, true);
        }
        log_commit(thread, size, true);
    }
    finish(thread, site, address, view, done);
    return true;
}

ALWAYS_INLINE bool is_plainly_logged(const struct object *object)
{
    return !runtime.filtered && object->state == OBJECT_IS_LIVE &&
           (object->observer == OBSERVER_NONE || object->observer == OBSERVER_IN_FRAME);
}

static bool run_among_threads(struct thread *thread, struct site *site, const struct lookup_cache_entry *lookup)
{
    const unsigned use = site->instruction.operands[0].use;
    if (use == (SPAN_READ | SPAN_WRITE)) {
        return false;
    }
    struct trace_lock *lock = &line_locks[line_lock_number(lookup->address)];
    lock_take(lock, thread->lock_owner, LOCK_PRIVATE);
    const bool logged = lookup->epoch == page_epoch && is_plainly_logged(lookup->object) &&
                        run_logged(thread, site, lookup, lock->last_time);
    lock->last_time = max_u64(lock->last_time, thread->log.last_time);
    lock_release(lock, thread->lock_owner);
    return logged;
}

void quick_run(struct thread *thread, struct site *site)
{
    const struct operand *operand = &site->instruction.operands[0];
    const uintptr_t address = operand_address(operand, &thread->regs);
    struct lookup_cache_entry *lookup = &thread->lookup_cache[(address / 4 ^ address >> 9) % LOOKUP_CACHE_SIZE];
    const bool is_known = lookup->address == address && lookup->size == operand->size &&
                          lookup->epoch == atomic_load_explicit(&page_epoch, memory_order_relaxed);
    bool served = likely(is_known) || look_up(thread, lookup, address, operand->size);
    const struct object *object = lookup->object;
    if (served && (object == NULL || (unlikely(runtime_has(OPTION_WRITES)) && operand->use == SPAN_READ))) {
        served = run_unlogged(thread, site, lookup);
    } else if (served && runtime_is_threaded()) {
        served = run_among_threads(thread, site, lookup);
    } else if (served) {
        served = is_plainly_logged(object) && run_logged(thread, site, lookup, 0);
    }
    if (likely(served)) {
        site->hits++;
    } else {
        access_run_any(thread, site);
    }
}
