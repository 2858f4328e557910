#include "runtime/stub/quick.h"

#include "runtime/core/runtime.h"
#include "runtime/core/safe_memory.h"
#include "runtime/gate/shapes.h"
#include "runtime/guard/guard.h"
#include "runtime/objects/index.h"
#include "runtime/patch/alias_use.h"
#include "runtime/patch/neighbours.h"
#include "runtime/stub/access.h"
#include "runtime/trace/log.h"
#include "runtime/unwind/stacks.h"
#include "runtime/x86/entry.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Counts the objects of a list that overlap the finding's range, and keeps one of them. */
static unsigned overlapping(uint32_t link, struct finding *finding)
{
    unsigned count = 0;
    for (; link != 0; link = link_at(link)->next) {
        const struct object *object = object_at(link_at(link)->object);
        if (object->address < finding->address + finding->size && object_end(object) > finding->address) {
            finding->object = object;
            count++;
        }
    }
    return count;
}

/* False if the access is not a common one. */
static __attribute__((noinline)) bool look_up(struct thread *thread, struct finding *finding, uintptr_t address,
                                              uint32_t size)
{
    if ((address ^ (address + size - 1)) >= LINE_BYTES) {
        return false;
    }
    *finding = (struct finding){.address = address, .size = size, .epoch = index_epoch};
    const struct page *page = page_find(address);
    finding->distance = page != NULL ? alias_windows[page->alias].distance : 0;
    if (page == NULL || (page->covering == 0 && line_first(page, address) == 0)) {
        return true;
    }
    struct trace_lock *lock = runtime_is_threaded() ? &line_locks[line_lock_number(address)] : NULL;
    if (lock != NULL) {
        lock_take(lock, thread->lock_owner, LOCK_PRIVATE);
    }
    const unsigned count = overlapping(page->covering, finding) + overlapping(line_first(page, address), finding);
    if (lock != NULL) {
        lock_release(lock, thread->lock_owner);
    }
    const bool is_common = count == 0 || (count == 1 && (page->flags & PAGE_SHARED) == 0);
    finding->size = is_common ? size : 0;
    return is_common;
}

/* How far from its operand the instruction is to run. The second mapping spares opening the guard. */
ALWAYS_INLINE intptr_t reach(struct thread *thread, const struct site *site, const struct finding *finding)
{
    if (finding->distance != 0 && site->instruction.is_explicit && !thread->met_guard) {
        const intptr_t distance =
            likely(!runtime_is_threaded()) ? finding->distance : alias_enter(thread, finding->address, 1);
        if (likely(distance != 0)) {
            return distance;
        }
        alias_leave(thread);
    }
    guard_enter(thread);
    guard_open_range(thread, finding->address, 1);
    return 0;
}

ALWAYS_INLINE bool run_at(struct thread *thread, const struct site *site, uintptr_t address)
{
    const bool done = (likely(site->instruction.is_explicit) ? thunk_run_plain : thunk_run)(address, site->thunk);
    if (likely(done)) {
        site_took_effect(thread, site);
    }
    return done;
}

ALWAYS_INLINE void finish(struct thread *thread, const struct site *site, uintptr_t address, intptr_t distance,
                          bool done)
{
    alias_leave(thread);
    if (distance == 0) {
        guard_close(thread);
        alias_count_opening(address);
    }
    if (likely(done)) {
        site_continue(thread, site);
    } else {
        site_repeat(thread, site);
    }
}

ALWAYS_INLINE void run_neighbour(struct thread *thread, struct site *site, const struct finding *finding)
{
    const uintptr_t address = finding->address;
    const intptr_t distance = reach(thread, site, finding);
    const bool done = run_at(thread, site, address + (uintptr_t)distance);
    alias_leave(thread);
    neighbours_count(site, address);
    finish(thread, site, address, distance, done);
}

ALWAYS_INLINE void copy_value(uint8_t *to, uintptr_t from, size_t length, bool cannot_fault)
{
    if (cannot_fault && length == sizeof(uint64_t)) {
        __builtin_memcpy(to, (const void *)from, sizeof(uint64_t));
    } else if (cannot_fault && length == sizeof(uint32_t)) {
        __builtin_memcpy(to, (const void *)from, sizeof(uint32_t));
    } else {
        safe_read(to, from, length);
    }
}

/* Under the line's lock, if one is needed. False if the trace has no room. */
ALWAYS_INLINE bool run_logged(struct thread *thread, struct site *site, const struct finding *finding,
                              uint64_t not_before)
{
    const struct object *object = finding->object;
    const uintptr_t address = finding->address;
    const unsigned use = site->instruction.operands[0].use;
    const uintptr_t start = max_u64(address, object->address);
    const size_t length = min_u64(address + finding->size, object_end(object)) - start;
    const size_t size = RECORD_ALIGN(sizeof(struct access_record) + ((use & SPAN_WRITE) != 0 ? 2 * length : length));
    const uint64_t time = max_u64(cpu_ticks(), max_u64(thread->log.last_time, not_before) + 1);
    struct access_record *record = log_reserve(thread, size, time);
    if (unlikely(record == NULL)) {
        return false;
    }
    thread->log.last_time = time;

    const intptr_t distance = reach(thread, site, finding);
    uint8_t *values = (uint8_t *)(record + 1);
    ((uint64_t *)record)[size / 8 - 1] = 0;
    *record = (struct access_record){
        .timed = {RECORD_HEAD(RECORD_ACCESS, size), stack_capture(thread, site_address(site))->id, time},
        .object = object->id,
        .length = (uint32_t)length,
        .offset = (uint32_t)(start - object->address),
        .flags = (uint16_t)use,
        .via = ACCESS_VIA_CPU};
    copy_value(values, start + (uintptr_t)distance, length, distance != 0);
    const bool done = run_at(thread, site, address + (uintptr_t)distance);
    if (likely(done)) {
        if ((use & SPAN_WRITE) != 0) {
            copy_value(values + length, start + (uintptr_t)distance, length, true);
        }
        log_commit(thread, size, true);
    }
    finish(thread, site, address, distance, done);
    return true;
}

ALWAYS_INLINE bool needs_no_care(const struct object *object, unsigned use)
{
    return !runtime.filtered && object->state == OBJECT_IS_LIVE && object->observer == 0 &&
           (use != SPAN_READ || !runtime_has(OPTION_WRITES));
}

static bool run_among_threads(struct thread *thread, struct site *site, const struct finding *finding)
{
    const unsigned use = site->instruction.operands[0].use;
    if (use == (SPAN_READ | SPAN_WRITE)) {
        return false;
    }
    struct trace_lock *lock = &line_locks[line_lock_number(finding->address)];
    lock_take(lock, thread->lock_owner, LOCK_PRIVATE);
    const bool logged = finding->epoch == index_epoch && needs_no_care(finding->object, use) &&
                        run_logged(thread, site, finding, lock->last_time);
    lock->last_time = max_u64(lock->last_time, thread->log.last_time);
    lock_release(lock, thread->lock_owner);
    return logged;
}

void quick_run(struct thread *thread, struct site *site)
{
    const struct operand *operand = &site->instruction.operands[0];
    const uintptr_t address = operand_address(operand, &thread->regs);
    struct finding *finding = &thread->findings[(address / 4 ^ address >> 9) % FINDINGS];
    const bool is_known = finding->address == address && finding->size == operand->size &&
                          finding->epoch == atomic_load_explicit(&index_epoch, memory_order_relaxed);
    bool served = likely(is_known) || look_up(thread, finding, address, operand->size);
    if (served && finding->object == NULL) {
        run_neighbour(thread, site, finding);
    } else if (served && runtime_is_threaded()) {
        served = run_among_threads(thread, site, finding);
    } else if (served) {
        served = needs_no_care(finding->object, operand->use) && run_logged(thread, site, finding, 0);
    }
    if (likely(served)) {
        site->hits++;
    } else {
        access_run_any(thread, site);
    }
}
