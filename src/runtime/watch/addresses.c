#include "runtime/watch/addresses.h"

#include "runtime/arch/syscall_call.h"
#include "runtime/base/lock.h"
#include "runtime/base/maps.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/pages.h"
#include "runtime/guard/stop.h"
#include "runtime/log/file.h"
#include "runtime/objects/classes.h"
#include "runtime/objects/registry.h"
#include "runtime/unwind/stacks.h"
#include "runtime/watch/pointers.h"
#include "runtime/watch/regions.h"

#include <sys/mman.h>

struct address_watch {
    struct plan_item *item;
    uintptr_t start;
    uintptr_t end;
};

static struct buffer watches;        /* struct address_watch */
static const struct module *program; /* whose plan has them all */

/* Spans all watches, so that most calls need no lock. */
static _Atomic uintptr_t lowest = UINTPTR_MAX;
static _Atomic uintptr_t highest;
static _Atomic bool limits_blocks;

#define FOR_EACH_WATCH_IN(watch, low, high)                                                                            \
    for (const struct address_watch *(watch) = (const struct address_watch *)watches.bytes;                            \
         (const uint8_t *)(watch) < watches.bytes + watches.size; (watch)++)                                           \
        if ((watch)->start < (high) && (watch)->end > (low))

/* Natively nothing is mapped where these are. */
static bool is_tracers_own(uintptr_t address)
{
    const struct module *module = module_at(address);
    return (module != NULL && module->is_ours) || trace_file_lies_in(address, address + 1) ||
           guard_lies_in(address, address + 1);
}

/* Where the usable memory that holds the address is known to reach, or 0 if there is none. The kernel would give a
 * guarded page's protection as the guard has made it. */
static uintptr_t usable_until(uintptr_t address)
{
    if (page_has(address, PAGE_KNOWN)) {
        return page_find(address)->protection != PROT_NONE ? page_floor(address) + PAGE_BYTES : 0;
    }
    struct mapping mapping;
    return !is_tracers_own(address) && maps_find(address, &mapping) && mapping.protection != PROT_NONE ? mapping.end
                                                                                                       : 0;
}

static uint32_t find_object(const struct address_watch *watch, const struct class_meta *class)
{
    FOR_EACH_OBJECT (index, watch->start, 1) {
        if (object_at(index)->class == class && object_at(index)->address == watch->start) {
            return index;
        }
    }
    return 0;
}

/* An object starts at its address, so it cannot cover what lies beyond a hole. */
static void report_memory_beyond(const struct address_watch *watch, const struct class_meta *class, uintptr_t hole)
{
    for (uintptr_t page = page_floor(hole) + PAGE_BYTES; page < watch->end;) {
        struct mapping mapping;
        if (usable_until(page) != 0) {
            report(GAP_NOT_ARMED,
                   "'%s' was not watched from 0x%lx on, because the range has no memory at 0x%lx; watch each mapping "
                   "by its own address.",
                   class->strings, page, hole);
            return;
        }
        page = maps_find(page, &mapping) && !page_has(page, PAGE_KNOWN) ? mapping.end : page + PAGE_BYTES;
    }
}

/* The recorder reports an address that was never armed. If it is killed first, the trace must show that by itself. */
static void note_whether_all_were_armed(void)
{
    FOR_EACH_WATCH_IN (watch, 0, UINTPTR_MAX) {
        if ((watch->item->flags & PLAN_WAS_ARMED) == 0) {
            runtime.trace->unfinished_tasks |= TASK_ARM_ADDRESSES;
            return;
        }
    }
    runtime.trace->unfinished_tasks &= ~(uint32_t)TASK_ARM_ADDRESSES;
}

/* While only the start of the range has memory, as at the end of a growing heap, the object is that much of it. */
static void arm(struct thread *thread, const struct address_watch *watch, uint32_t stack)
{
    const struct class_meta *class = meta_by_id(META_CLASS, watch->item->id);
    if (class == NULL || runtime.ended) {
        return;
    }
    regions_grow_stack_past(watch->start);
    const uint32_t armed = watch->item->kind == PLAN_OBJECT ? find_object(watch, class) : 0;
    const uintptr_t armed_end = armed != 0 ? object_end(object_at(armed)) : watch->start;
    uintptr_t end = armed_end;
    for (uintptr_t next = 0; end < watch->end && (next = usable_until(end)) != 0;) {
        end = min_u64(next, watch->end);
    }
    if (end < watch->end) {
        report_memory_beyond(watch, class, end);
    }
    if (end == armed_end) {
        return;
    }
    watch->item->flags |= PLAN_WAS_ARMED;
    note_whether_all_were_armed();
    if (watch->item->kind == PLAN_POINTER) {
        pointers_follow(thread, watch->start, watch->item, class, 0);
        return;
    }
    if (armed != 0) {
        stop_begin(thread);
        registry_unwatch(thread, armed, stack, 0);
    }
    registry_watch_or_report(
        thread, &(struct object){.address = watch->start, .size = (uint32_t)(end - watch->start), .class = class},
        stack);
}

void addresses_add(struct thread *thread, const struct module *module, struct plan_item *item)
{
    struct address_watch *watch = buffer_extend(&watches, sizeof *watch);
    if (watch == NULL) {
        report(GAP_NOT_ARMED, "An address was never watched: the process has run out of memory.");
        return;
    }
    const size_t size = item->kind == PLAN_POINTER ? sizeof(uintptr_t) : min_u64(item->size, OBJECT_MAX_SIZE);
    *watch = (struct address_watch){item, item->address, range_end(item->address, size)};
    program = module;
    lowest = min_u64(lowest, watch->start);
    highest = max_u64(highest, watch->end);
    note_whether_all_were_armed();
    arm(thread, watch, 0);
}

void addresses_remove(const struct module *module)
{
    if (module == program) {
        program = NULL;
        watches.size = 0;
        lowest = UINTPTR_MAX;
        highest = 0;
    }
}

bool addresses_may_lie_in(uintptr_t start, uintptr_t end)
{
    return start < end && ((start < highest && end > lowest) || regions_are_watched());
}

bool addresses_lie_in(uintptr_t start, uintptr_t end)
{
    FOR_EACH_WATCH_IN (watch, start, end) {
        return true;
    }
    return false;
}

void addresses_limit_blocks(bool limits)
{
    limits_blocks = limits;
}

bool addresses_admit_block(uintptr_t start, size_t size)
{
    if (likely(!limits_blocks) || !addresses_may_lie_in(start, start + size)) {
        return !limits_blocks;
    }
    runtime_lock();
    const bool is_holder = addresses_lie_in(start, start + size);
    runtime_unlock();
    return is_holder;
}

void addresses_expect(struct thread *thread, uintptr_t start, uintptr_t end)
{
    if (likely(!addresses_may_lie_in(start, end))) {
        return;
    }
    runtime_lock();
    FOR_EACH_WATCH_IN (watch, start, end) {
        stop_begin(thread);
    }
    runtime_unlock();
}

void addresses_mapped(struct thread *thread, uintptr_t start, uintptr_t end)
{
    /* The dynamic linker maps a library's pages several times over, and says when it has finished. */
    if (likely(!addresses_may_lie_in(start, end)) || thread->loading != 0) {
        return;
    }
    runtime_lock();
    /* A range from 0 only says that something has changed, and takes in the runtime's own memory. */
    if (start != 0 && regions_are_watched()) {
        regions_mapped(thread, start, end, thread->regs.rip - SYSCALL_SIZE);
    }
    FOR_EACH_WATCH_IN (watch, start, end) {
        arm(thread, watch, stack_capture(thread, thread->regs.rip - SYSCALL_SIZE)->id);
    }
    runtime_unlock();
}
