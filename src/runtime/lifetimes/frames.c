#include "runtime/lifetimes/frames.h"

#include "runtime/core/lock.h"
#include "runtime/core/safe_memory.h"
#include "runtime/gate/shapes.h"
#include "runtime/lifetimes/handle.h"
#include "runtime/objects/registry.h"
#include "runtime/stub/site.h"
#include "runtime/unwind/stacks.h"
#include "runtime/unwind/walk.h"

#define LARGEST_STACK ((uintptr_t)1 << 30)
#define RED_ZONE 128U
#define SEARCH_DEPTH (1U << 20)

/* An object and its frame. The thread that made it has its index in `lifetimes.ties`, and frees it. */
struct tie {
    struct handle object;
    struct handle cell;
    uintptr_t start;
    uintptr_t end;
    uintptr_t slot; /* where the frame's return address is */
    uint64_t return_address;
    uintptr_t root; /* the outermost frame's rsp, which tells this stack from a coroutine's */
};

static struct pool tie_pool;

static struct tie *tie_at(uint32_t index)
{
    return pool_at(&tie_pool, sizeof(struct tie), index);
}

static bool find_frame(const struct thread *thread, uintptr_t pc, struct tie *tie)
{
    const uintptr_t lowest = thread->regs.gpr[RSP] - RED_ZONE;
    struct walk walk;
    if (pc == 0 || tie->start - lowest >= LARGEST_STACK || !walk_start(&walk, &thread->regs, pc, NULL)) {
        return false;
    }
    uintptr_t bottom = lowest;
    for (unsigned depth = 0; depth < SEARCH_DEPTH && walk_to_caller(&walk); depth++) {
        if (tie->slot == 0 && tie->start >= bottom && tie->end <= walk.return_slot + sizeof tie->slot) {
            tie->slot = walk.return_slot;
            tie->return_address = walk.pc;
        }
        bottom = walk.values[RSP];
    }
    tie->root = walk.values[RSP];
    return tie->slot != 0;
}

/* In doubt it lives: the stack may be smashed, which is what the user is looking for. */
static bool frame_is_gone(const struct thread *thread, uintptr_t pc, const struct tie *tie)
{
    struct walk walk;
    if (!walk_start(&walk, &thread->regs, pc, NULL)) {
        return false;
    }
    bool more = true;
    for (unsigned depth = 0; more && depth < SEARCH_DEPTH; depth++) {
        if (walk.point->is_guess && walk.values[RSP] <= tie->slot) {
            return false;
        }
        more = walk_to_caller(&walk);
        if (walk.return_slot == tie->slot) {
            return more && walk.pc != tie->return_address;
        }
    }
    return walk.values[RSP] == tie->root;
}

static void end_tie(struct thread *thread, struct tie *tie, uint32_t stack)
{
    handle_drop(thread, &tie->object, stack);
    handle_drop(thread, &tie->cell, 0);
}

static bool overlaps(const struct tie *tie, uintptr_t start, uintptr_t end)
{
    return (start < tie->end && end > tie->start) || (start < tie->slot + sizeof tie->slot && end > tie->slot);
}

/* Also forgets the ties whose objects have ended in some other way. */
static void end_gone_frames(struct thread *thread, uintptr_t pc, uintptr_t start, uintptr_t end)
{
    struct buffer *list = &thread->lifetimes.ties;
    uint32_t *indexes = (uint32_t *)list->bytes;
    for (size_t i = list->size / sizeof *indexes; i-- > 0;) {
        struct tie *tie = tie_at(indexes[i]);
        if (handle_is_live(tie->object) && !(overlaps(tie, start, end) && frame_is_gone(thread, pc, tie))) {
            continue;
        }
        runtime_lock();
        end_tie(thread, tie, 0);
        pool_free(&tie_pool, sizeof *tie, indexes[i]);
        runtime_unlock();
        list->size -= sizeof *indexes;
        indexes[i] = indexes[list->size / sizeof *indexes];
    }
}

void frames_check_range(struct thread *thread, uintptr_t start, size_t size)
{
    end_gone_frames(thread, thread->regs.rip, start, range_end(start, size));
}

int64_t frames_watch(struct thread *thread, const struct object *wanted, uint32_t stack, uintptr_t pc)
{
    struct tie tie = {.start = wanted->address, .end = object_end(wanted)};
    if (!find_frame(thread, pc, &tie)) {
        return registry_watch(thread, wanted, stack);
    }
    end_gone_frames(thread, pc, tie.start, tie.end);
    /* A stack grows by copying its lowest page's protection, so that must not be a guarded one. */
    uint64_t below;
    safe_load(page_floor(tie.start) - sizeof below, &below);

    /* An observer keeps its accesses off the quick path, which does not look at frames. */
    struct object observed = *wanted;
    observed.observer = wanted->observer != OBSERVER_NONE ? wanted->observer : OBSERVER_IN_FRAME;
    const uint32_t index = pool_take(&tie_pool, sizeof tie);
    uint32_t *listed = index != 0 ? buffer_extend(&thread->lifetimes.ties, sizeof *listed) : NULL;
    if (listed == NULL) {
        return -ENOMEM;
    }
    *listed = index;
    const int64_t result = registry_watch(thread, &observed, stack);
    tie.object = handle_of(result);
    /* ICHNAEA_LOCAL says when its scope ends, and is meant to leave the rest of the frame unguarded. */
    if (result > 0 && (wanted->class == NULL || wanted->class->origin != ORIGIN_LOCAL)) {
        const struct object cell = cell_at(tie.slot, OBSERVER_RETURN_ADDRESS, index);
        tie.cell = handle_of(registry_watch(thread, &cell, 0));
    }
    *tie_at(index) = tie;
    return result;
}

void frames_return_address_touched(struct thread *thread, uint32_t cell, unsigned use)
{
    struct tie *tie = tie_at(object_at(cell)->cookie);
    const struct site *site = site_by_index(thread->site);
    uint64_t *rsp = &thread->regs.gpr[RSP];
    if ((use & SPAN_WRITE) != 0) {
        /* An overflow: the frame was there just before. */
        safe_load(tie->slot, &tie->return_address);
    } else if (site->instruction.form == FORM_RETURN) {
        const uintptr_t after = *rsp;
        *rsp = tie->slot;
        const uint32_t stack = stack_capture(thread, site_address(site))->id;
        *rsp = after;
        end_tie(thread, tie, stack);
    }
}

void frames_end_all(struct thread *thread, struct thread *owner)
{
    const uint32_t *indexes = (const uint32_t *)owner->lifetimes.ties.bytes;
    for (size_t i = owner->lifetimes.ties.size / sizeof *indexes; i-- > 0;) {
        end_tie(thread, tie_at(indexes[i]), 0);
        pool_free(&tie_pool, sizeof(struct tie), indexes[i]);
    }
    owner->lifetimes.ties.size = 0;
}
