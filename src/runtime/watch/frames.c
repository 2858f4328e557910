#include "runtime/watch/frames.h"

#include "runtime/arch/span.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/code/site.h"
#include "runtime/objects/handle.h"
#include "runtime/objects/registry.h"
#include "runtime/unwind/stacks.h"
#include "runtime/unwind/walk.h"

#define LARGEST_STACK ((uintptr_t)1 << 30)
#define RED_ZONE 128U
#define SEARCH_DEPTH (1U << 20)

/* An object and its frame. The thread that made it has its index in `lifetimes.frame_bindings`, and frees it. */
struct frame_binding {
    struct handle object;
    struct handle watch;
    uintptr_t start;
    uintptr_t end;
    uintptr_t slot; /* where the frame's return address is */
    uint64_t return_address;
    uintptr_t root; /* the outermost frame's rsp, which tells this stack from a coroutine's */
};

LARGE_STATIC static struct pool binding_pool;

static struct frame_binding *binding_at(uint32_t index)
{
    return pool_at(&binding_pool, sizeof(struct frame_binding), index);
}

static bool find_frame(const struct thread *thread, uintptr_t pc, struct frame_binding *binding)
{
    const uintptr_t lowest = thread->regs.gpr[RSP] - RED_ZONE;
    struct walk walk;
    if (pc == 0 || binding->start - lowest >= LARGEST_STACK || !walk_start(&walk, &thread->regs, pc, NULL)) {
        return false;
    }
    uintptr_t bottom = lowest;
    for (unsigned depth = 0; depth < SEARCH_DEPTH && walk_to_caller(&walk); depth++) {
        if (binding->slot == 0 && binding->start >= bottom && binding->end <= walk.return_slot + sizeof binding->slot) {
            binding->slot = walk.return_slot;
            binding->return_address = walk.pc;
        }
        bottom = walk.values[RSP];
    }
    binding->root = walk.values[RSP];
    return binding->slot != 0;
}

/* If the walk is inconclusive, the frame counts as live: the stack may be smashed, which is what the user is looking
 * for. */
static bool frame_is_gone(const struct thread *thread, uintptr_t pc, const struct frame_binding *binding)
{
    struct walk walk;
    if (!walk_start(&walk, &thread->regs, pc, NULL)) {
        return false;
    }
    bool more = true;
    for (unsigned depth = 0; more && depth < SEARCH_DEPTH; depth++) {
        if (walk.info->is_guess && walk.values[RSP] <= binding->slot) {
            return false;
        }
        more = walk_to_caller(&walk);
        if (walk.return_slot == binding->slot) {
            return more && walk.pc != binding->return_address;
        }
    }
    return walk.values[RSP] == binding->root;
}

static void end_binding(struct thread *thread, struct frame_binding *binding, uint32_t stack)
{
    handle_drop(thread, &binding->object, stack);
    handle_drop(thread, &binding->watch, 0);
}

static bool overlaps(const struct frame_binding *binding, uintptr_t start, uintptr_t end)
{
    return (start < binding->end && end > binding->start) ||
           (start < binding->slot + sizeof binding->slot && end > binding->slot);
}

/* Also forgets the bindings whose objects have ended in some other way. */
static void end_gone_frames(struct thread *thread, uintptr_t pc, uintptr_t start, uintptr_t end)
{
    struct buffer *list = &thread->lifetimes.frame_bindings;
    uint32_t *indexes = (uint32_t *)list->bytes;
    for (size_t i = list->size / sizeof *indexes; i-- > 0;) {
        struct frame_binding *binding = binding_at(indexes[i]);
        if (handle_is_live(binding->object) && !(overlaps(binding, start, end) && frame_is_gone(thread, pc, binding))) {
            continue;
        }
        runtime_lock();
        end_binding(thread, binding, 0);
        pool_free(&binding_pool, sizeof *binding, indexes[i]);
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
    struct frame_binding binding = {.start = wanted->address, .end = object_end(wanted)};
    if (!find_frame(thread, pc, &binding)) {
        return registry_watch(thread, wanted, stack);
    }
    end_gone_frames(thread, pc, binding.start, binding.end);
    /* A stack grows by copying its lowest page's protection, so that must not be a guarded one. */
    uint64_t below;
    program_load(page_floor(binding.start) - sizeof below, &below);

    /* This tells the quick path to look at the frame. */
    struct object observed = *wanted;
    observed.observer = wanted->observer != OBSERVER_NONE ? wanted->observer : OBSERVER_IN_FRAME;
    const uint32_t index = pool_take(&binding_pool, sizeof binding);
    uint32_t *listed = index != 0 ? buffer_extend(&thread->lifetimes.frame_bindings, sizeof *listed) : NULL;
    if (listed == NULL) {
        return -ENOMEM;
    }
    *listed = index;
    const int64_t result = registry_watch(thread, &observed, stack);
    binding.object = handle_of(result);
    /* ICHNAEA_LOCAL says when its scope ends, and is meant to leave the rest of the frame unguarded. */
    if (result > 0 && (wanted->class == NULL || wanted->class->origin != ORIGIN_LOCAL)) {
        const struct object watch = hidden_watch_at(binding.slot, OBSERVER_RETURN_ADDRESS, index);
        binding.watch = handle_of(registry_watch(thread, &watch, 0));
    }
    *binding_at(index) = binding;
    return result;
}

void frames_return_address_touched(struct thread *thread, uint32_t watch, unsigned use)
{
    struct frame_binding *binding = binding_at(object_at(watch)->cookie);
    const struct site *site = site_by_index(thread->site);
    uint64_t *rsp = &thread->regs.gpr[RSP];
    if ((use & SPAN_WRITE) != 0) {
        /* The frame was live just before this write, so a buffer overflow has changed its return address. */
        program_load(binding->slot, &binding->return_address);
    } else if (site->instruction.form == FORM_RETURN && !runtime_has(OPTION_WRITES)) {
        /* Under --writes only some returns come here, so none counts. */
        const uintptr_t after = *rsp;
        *rsp = binding->slot;
        const uint32_t stack = stack_capture(thread, site_address(site))->id;
        *rsp = after;
        end_binding(thread, binding, stack);
    }
}

void frames_end_all(struct thread *thread, struct thread *owner)
{
    const uint32_t *indexes = (const uint32_t *)owner->lifetimes.frame_bindings.bytes;
    for (size_t i = owner->lifetimes.frame_bindings.size / sizeof *indexes; i-- > 0;) {
        end_binding(thread, binding_at(indexes[i]), 0);
        pool_free(&binding_pool, sizeof(struct frame_binding), indexes[i]);
    }
    owner->lifetimes.frame_bindings.size = 0;
}
