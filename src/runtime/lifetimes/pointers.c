#include "runtime/lifetimes/pointers.h"

#include "runtime/core/runtime.h"
#include "runtime/core/safe_memory.h"
#include "runtime/gate/shapes.h"
#include "runtime/heap/allocator.h"
#include "runtime/heap/pools.h"
#include "runtime/lifetimes/frames.h"
#include "runtime/lifetimes/handle.h"
#include "runtime/objects/registry.h"
#include "runtime/stub/site.h"
#include "runtime/unwind/stacks.h"

/* A cell on the way, or the object at its end. It keeps its address when its memory is freed. */
struct stop {
    struct handle handle;
    uintptr_t address;
};

struct follower {
    uint32_t hop_count; /* first, since the pool writes over it */
    bool takes_whole_block;
    uint32_t size;
    const struct class_meta *class; /* NULL once it has ended */
    uint64_t hops[PLAN_MAX_HOPS];
    struct stop stops[PLAN_MAX_HOPS + 1]; /* the pointer itself, then where each hop leads */
};

/* Why a follower looks at its pointers. */
struct occasion {
    uint32_t stack;
    uintptr_t pc;
    unsigned stored; /* the stop that was stored to, or more than any */
};

#define NOTHING_STORED PLAN_MAX_HOPS

static struct pool follower_pool;

static struct follower *follower_at(uint32_t index)
{
    return pool_at(&follower_pool, sizeof(struct follower), index);
}

static void drop_stops(struct thread *thread, struct follower *follower, unsigned first, uint32_t stack)
{
    for (unsigned i = first; i <= follower->hop_count; i++) {
        struct handle *handle = &follower->stops[i].handle;
        if (handle_is_live(*handle)) {
            object_at(handle->index)->observer = OBSERVER_NONE;
        }
        handle_drop(thread, handle, stack);
    }
}

static struct object target_at(const struct follower *follower, uintptr_t address)
{
    struct object target = {.address = address, .size = follower->size, .class = follower->class};
    const size_t block = follower->takes_whole_block ? allocator_block_size(address, follower->size) : 0;
    if (block != 0) {
        target.size = (uint32_t)min_u64(block, OBJECT_MAX_SIZE);
        target.class = pools_typed_class(address, follower->class);
    }
    if (block > OBJECT_MAX_SIZE) {
        report(GAP_NOT_ARMED, "Only the first 4 GiB of '%s' were watched.", follower->class->strings);
    }
    return target;
}

static void report_failure(const struct follower *follower, int64_t result)
{
    /* Where nothing is mapped there is nothing to miss: pointers hold tags and rubbish too. */
    if (result == -ENOMEM) {
        report(GAP_NOT_ARMED, "'%s' was not followed: the process has run out of memory or mappings.",
               follower->class->strings);
    }
}

static void place_stop(struct thread *thread, struct follower *follower, struct stop *stop, const struct object *wanted,
                       const struct occasion *occasion)
{
    uint8_t first_byte;
    if (wanted->size == 0 && safe_read(&first_byte, wanted->address, 1) == 1) {
        report(GAP_NOT_ARMED,
               "'%s' pointed to memory of unknown size, which was not watched; give a size, as in "
               "'*p/64', or a pointer with a type.",
               follower->class->strings);
    }
    const int64_t result = frames_watch(thread, wanted, occasion->stack, occasion->pc);
    report_failure(follower, result);
    /* Looking for the frame may have found the pointer's own to be gone. */
    stop->handle = handle_of(result);
    if (follower->class == NULL) {
        handle_drop(thread, &stop->handle, 0);
    }
}

static void update(struct thread *thread, uint32_t index, const struct occasion *occasion)
{
    struct follower *follower = follower_at(index);
    for (unsigned hop = 0; follower->class != NULL && hop < follower->hop_count; hop++) {
        struct stop *next = &follower->stops[hop + 1];
        uint64_t pointer = 0;
        if (!safe_load(follower->stops[hop].address, &pointer) || pointer < PAGE_BYTES) {
            drop_stops(thread, follower, hop + 1, occasion->stack);
            next->address = 0;
            return;
        }
        const uintptr_t address = pointer + follower->hops[hop];
        const struct object wanted =
            hop + 1 == follower->hop_count ? target_at(follower, address) : cell_at(address, OBSERVER_POINTER, index);
        const bool is_live = handle_is_live(next->handle);
        if (is_live && next->address == address && object_at(next->handle.index)->size == wanted.size) {
            continue;
        }
        const bool dangles =
            !is_live && next->address == address && hop < occasion->stored && allocator_block_size(pointer, 0) == 0;
        if (dangles) {
            return;
        }
        drop_stops(thread, follower, hop + 1, occasion->stack);
        next->address = address;
        place_stop(thread, follower, next, &wanted, occasion);
    }
}

static bool is_same_follower(uint32_t object, uintptr_t address, const struct class_meta *class)
{
    const struct object *cell = object_at(object);
    return cell->observer == OBSERVER_POINTER && follower_at(cell->cookie)->class == class &&
           follower_at(cell->cookie)->stops[0].address == address;
}

int64_t pointers_follow(struct thread *thread, uintptr_t address, const struct plan_item *item,
                        const struct class_meta *class, uintptr_t pc)
{
    static struct buffer found;
    if (class == NULL || item->count - 1 >= PLAN_MAX_HOPS || item->size > OBJECT_MAX_SIZE) {
        return class == NULL ? -ENOSPC : -EINVAL;
    }
    /* An annotation may run many times. */
    for (size_t i = registry_find(address, 1, &found); i-- > 0;) {
        if (is_same_follower(((const uint32_t *)found.bytes)[i], address, class)) {
            return ((const uint32_t *)found.bytes)[i];
        }
    }
    const uint32_t index = pool_take(&follower_pool, sizeof(struct follower));
    const struct object cell = cell_at(address, OBSERVER_POINTER, index);
    const int64_t result = index != 0 ? frames_watch(thread, &cell, 0, pc) : -ENOMEM;
    if (result < 0) {
        if (index != 0) {
            pool_free(&follower_pool, sizeof(struct follower), index);
        }
        if (result != -ENOSPC && (result == -ENOMEM || class->origin == ORIGIN_POINTER)) {
            report(GAP_NOT_ARMED, "'%s' was never armed: the pointer could not be guarded.", class->strings);
        }
        return result;
    }
    struct follower *follower = follower_at(index);
    *follower = (struct follower){.hop_count = item->count,
                                  .takes_whole_block = (item->flags & PLAN_WHOLE_BLOCK) != 0,
                                  .size = (uint32_t)item->size,
                                  .class = class,
                                  .stops = {{handle_of(result), address}}};
    for (unsigned hop = 0; hop < item->count; hop++) {
        follower->hops[hop] = item->hops[hop];
    }
    update(thread, index, &(struct occasion){.stack = pc != 0 ? stack_capture(thread, pc)->id : 0, .pc = pc});
    return result;
}

void pointers_refresh(struct thread *thread, uint32_t stack)
{
    for (uint32_t index = 1; index <= follower_pool.last; index++) {
        update(thread, index, &(struct occasion){.stack = stack, .stored = NOTHING_STORED});
    }
}

bool pointers_reach_back_to(uint32_t object, uintptr_t block_end)
{
    for (uint32_t index = 1; index <= follower_pool.last; index++) {
        const struct follower *follower = follower_at(index);
        const struct stop *last = follower->class != NULL ? &follower->stops[follower->hop_count] : NULL;
        if (last != NULL && last->handle.index == object && handle_is_live(last->handle)) {
            const int64_t offset = (int64_t)follower->hops[follower->hop_count - 1];
            return offset < 0 && last->address - (uint64_t)offset > block_end;
        }
    }
    return false;
}

static unsigned stop_number(const struct follower *follower, uint32_t cell)
{
    unsigned number = 0;
    while (number < follower->hop_count &&
           (follower->stops[number].handle.index != cell || !handle_is_live(follower->stops[number].handle))) {
        number++;
    }
    return number;
}

void pointers_cell_touched(struct thread *thread, uint32_t cell, unsigned use)
{
    if ((use & SPAN_WRITE) == 0) {
        return;
    }
    const uint32_t index = object_at(cell)->cookie;
    const uintptr_t pc =
        thread->site >= SITE_INDEX_FIRST ? site_address(site_by_index(thread->site)) : thread->regs.rip;
    update(thread, index, &(struct occasion){stack_capture(thread, pc)->id, pc, stop_number(follower_at(index), cell)});
}

void pointers_cell_ending(struct thread *thread, uint32_t cell)
{
    const uint32_t index = object_at(cell)->cookie;
    struct follower *follower = follower_at(index);
    if (follower->class == NULL) {
        return;
    }
    const unsigned number = stop_number(follower, cell);
    drop_stops(thread, follower, number + 1, 0);
    if (number == 0) {
        follower->class = NULL;
        pool_free(&follower_pool, sizeof *follower, index);
    }
}
