#include "runtime/unwind/stacks.h"

#include "format/writer.h"
#include "runtime/arch/sys.h"
#include "runtime/base/runtime.h"
#include "runtime/base/table.h"
#include "runtime/unwind/walk.h"

#include <string.h>

/* How far --ignore looks for its function, whatever --depth keeps. */
#define SEARCH_DEPTH 4096U

static struct table stacks;
static const struct stack no_stack;

static bool has_frames(const struct stack *stack, const uint64_t *frames, size_t count)
{
    bool same = RECORD_SIZE(stack->meta->head) == sizeof *stack->meta + count * sizeof *frames;
    for (size_t i = 0; same && i < count; i++) {
        same = stack->meta->frames[i] == frames[i];
    }
    return same;
}

static const struct stack *intern(const uint64_t *frames, size_t count, bool ignored)
{
    uint64_t key = ignored;
    for (size_t i = 0; i < count; i++) {
        key = hash_mix(key, frames[i]);
    }
    key = key >> 1 | 1U;
    struct stack *stack = table_get(&stacks, key);
    if (stack != NULL && stack->ignored == ignored && has_frames(stack, frames, count)) {
        return stack;
    }
    struct stack_meta *meta = trace_begin_meta(runtime.trace, sizeof *meta + count * sizeof *frames);
    stack = meta != NULL ? memory_take(sizeof *stack) : NULL;
    if (stack == NULL) {
        return &no_stack;
    }
    meta->id = ++runtime.trace->last_stack;
    memcpy(meta->frames, frames, count * sizeof *frames);
    trace_publish_meta(meta, META_STACK);
    *stack = (struct stack){.id = meta->id, .ignored = ignored, .meta = meta};
    table_put(&stacks, key, stack);
    return stack;
}

static const struct stack *unwind(const struct thread *thread, uintptr_t pc, size_t depth,
                                  struct stack_fingerprint *fingerprint)
{
    uint64_t frames[TRACE_MAX_DEPTH];
    size_t count = 0;
    bool ignored = false;
    struct walk walk;

    bool more = walk_start(&walk, &thread->regs, pc, fingerprint);
    for (unsigned visited = 1; more; visited++) {
        if (count < depth && !walk.info->is_hidden) {
            frames[count++] = walk_frame(&walk);
            /* --count keeps one frame of the user's code, and the system's frames on the way there. */
            depth += count == depth && walk.info->is_system && runtime_has(OPTION_COUNT) &&
                     depth < min_u64(runtime.trace->config.depth, TRACE_MAX_DEPTH);
        }
        ignored |= walk.info->is_ignored;
        const bool searching = runtime_has(OPTION_IGNORE) && !ignored;
        more = (count < depth || searching) && visited < SEARCH_DEPTH && walk_to_caller(&walk);
    }
    if (count == 0) {
        /* The program has jumped to an invalid address. Keep that address as the only frame. */
        frames[count++] = FRAME_MAKE(0, pc) | FRAME_EXACT;
    }
    return intern(frames, count, ignored);
}

const void *stack_unwind(const struct thread *thread, uintptr_t pc, struct stack_fingerprint *fingerprint)
{
    if (runtime.trace == NULL) {
        fingerprint_spoil(fingerprint);
        return &no_stack;
    }
    return unwind(thread, pc, runtime.depth, fingerprint);
}

const struct stack *stack_capture_deep(struct thread *thread, uintptr_t pc)
{
    goroutine_note(thread);
    return runtime.trace != NULL ? unwind(thread, pc, max_u64(runtime.depth, TRACE_DEFAULT_DEPTH), NULL) : &no_stack;
}

void stacks_forget_code(uintptr_t start, uintptr_t end)
{
    walk_forget_code(start, end);
    memo_generation++;
}

void stacks_clear(void)
{
    table_clear(&stacks);
    goroutines_forget();
    stacks_forget_code(0, UINTPTR_MAX);
}
