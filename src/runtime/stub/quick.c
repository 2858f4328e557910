#include "runtime/stub/quick.h"

#include "runtime/core/runtime.h"
#include "runtime/core/safe_memory.h"
#include "runtime/gate/shapes.h"
#include "runtime/guard/guard.h"
#include "runtime/objects/index.h"
#include "runtime/patch/alias.h"
#include "runtime/trace/log.h"
#include "runtime/unwind/stacks.h"
#include "runtime/x86/entry.h"

/* Counts the objects of a list that overlap the range, and keeps one of them. */
static inline unsigned overlapping(uint32_t link, uintptr_t start, uintptr_t end, const struct object **found)
{
    unsigned count = 0;
    for (; link != 0; link = link_at(link)->next) {
        const struct object *object = object_at(link_at(link)->object);
        if (object->address < end && object_end(object) > start) {
            *found = object;
            count++;
        }
    }
    return count;
}

static inline void finish(struct thread *thread, const struct site *site, bool done)
{
    if (likely(done)) {
        site_continue(thread, site);
    } else {
        site_repeat(thread, site);
    }
}

/* Where the instruction can reach its operand. The second mapping spares opening the guard. */
static inline uintptr_t reach(struct thread *thread, const struct site *site, const struct page *page,
                              uintptr_t address)
{
    if (page != NULL && page->alias != 0 && site->instruction.is_explicit && !thread->met_guard) {
        return alias_address(page, address);
    }
    guard_open(thread);
    guard_open_range(thread, address, 1);
    return address;
}

static inline void let_go(struct thread *thread, uintptr_t address, uintptr_t reached)
{
    if (reached == address) {
        guard_close(thread);
        alias_count_opening(address);
    }
}

static inline void run_neighbour(struct thread *thread, struct site *site, const struct page *page, uintptr_t address)
{
    const uintptr_t reached = reach(thread, site, page, address);
    const bool done = thunk_run(reached, site->thunk);
    let_go(thread, address, reached);
    alias_count_neighbour(site, address);
    finish(thread, site, done);
}

/* Under the line's lock, if one is needed. False if the trace has no room. */
static inline bool run_logged(struct thread *thread, struct site *site, const struct page *page,
                              const struct object *object, uintptr_t address, struct trace_lock *lock)
{
    const struct operand *operand = &site->instruction.operands[0];
    const uintptr_t start = max_u64(address, object->address);
    const size_t length = min_u64(address + operand->size, object_end(object)) - start;
    const bool writes = (operand->use & SPAN_WRITE) != 0;
    const size_t size = RECORD_ALIGN(sizeof(struct access_record) + (writes ? 2 * length : length));
    const uint64_t time = max_u64(cpu_ticks(), max_u64(thread->log.last_time, lock->last_time) + 1);
    struct access_record *record = log_reserve(thread, size, time);
    if (unlikely(record == NULL)) {
        return false;
    }
    thread->log.last_time = time;
    lock->last_time = time;

    const uintptr_t reached = reach(thread, site, page, address);
    const uintptr_t bytes = start + (reached - address);
    ((uint64_t *)record)[size / 8 - 1] = 0;
    *record = (struct access_record){
        .timed = {RECORD_HEAD(RECORD_ACCESS, size), stack_capture(thread, site_address(site))->id, time},
        .object = object->id,
        .length = (uint32_t)length,
        .offset = (uint32_t)(start - object->address),
        .flags = operand->use,
        .via = ACCESS_VIA_CPU};
    uint8_t *values = (uint8_t *)(record + 1);
    safe_read(values, bytes, length);
    const bool done = thunk_run(reached, site->thunk);
    if (likely(done)) {
        if (writes) {
            safe_read(values + length, bytes, length);
        }
        log_commit(thread, size, true);
    }
    let_go(thread, address, reached);
    finish(thread, site, done);
    return true;
}

bool quick_run(struct thread *thread, struct site *site)
{
    const struct operand *operand = &site->instruction.operands[0];
    const uintptr_t address = operand_address(operand, &thread->regs);
    const uintptr_t end = address + operand->size;
    if (unlikely((address ^ (end - 1)) >= LINE_BYTES)) {
        return false;
    }
    site->hits++;
    const struct page *page = page_find(address);
    if (page == NULL || (page->covering == 0 && line_first(page, address) == 0)) {
        run_neighbour(thread, site, page, address);
        return true;
    }
    const bool threaded = runtime_is_threaded();
    if (unlikely((page->flags & PAGE_SHARED) != 0 || (threaded && operand->use == (SPAN_READ | SPAN_WRITE)))) {
        return false;
    }

    struct trace_lock *lock = &line_locks[line_lock_number(address)];
    if (threaded) {
        lock_take(lock, thread->tid, LOCK_PRIVATE);
    }
    const struct object *object = NULL;
    const unsigned count = overlapping(page->covering, address, end, &object) +
                           overlapping(line_first(page, address), address, end, &object);
    const bool plain = count == 1 && !runtime.filtered && object->state == OBJECT_IS_LIVE && object->observer == 0 &&
                       (operand->use != SPAN_READ || !runtime_has(OPTION_WRITES));
    const bool logged = plain && run_logged(thread, site, page, object, address, lock);
    if (threaded) {
        lock_release(lock, thread->tid);
    }
    if (count == 0) {
        run_neighbour(thread, site, page, address);
    }
    return logged || count == 0;
}
