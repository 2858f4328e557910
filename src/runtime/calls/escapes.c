#include "runtime/calls/escapes.h"

#include "runtime/base/lock.h"
#include "runtime/calls/returns.h"
#include "runtime/modules/libc.h"
#include "runtime/modules/symbols.h"
#include "runtime/unwind/walk.h"

/* The jmp_buf of glibc and of musl, and how glibc mangles the pointers there. */
enum { JUMP_RSP = 6, JUMP_RIP = 7, POINTER_GUARD_OFFSET = 0x30, POINTER_ROTATION = 17 };

static const struct {
    const char *name;
    enum escape escape;
} escapes[] = {
    {"longjmp", ESCAPE_LONGJMP},
    {"_longjmp", ESCAPE_LONGJMP},
    {"siglongjmp", ESCAPE_LONGJMP},
    {"__longjmp_chk", ESCAPE_LONGJMP},
    {"_Unwind_RaiseException", ESCAPE_THROW},
    {"_Unwind_ForcedUnwind", ESCAPE_THROW},
    {"_Unwind_SetIP", ESCAPE_LAND},
    {"__cxa_begin_catch", ESCAPE_CATCH},
};

static _Atomic bool started;

/* If a point cannot be set, returns_check notices the skipped activations later. */
void escapes_set_point(uintptr_t function, enum escape escape)
{
    struct point *point = function != 0 ? point_set(function) : NULL;
    if (point != NULL) {
        point->site->is_target = true;
        point->escape = (uint8_t)escape;
    }
}

static void set_points_in(const struct module *module)
{
    for (size_t i = 0; i < COUNT_OF(escapes) && !module->is_ours; i++) {
        escapes_set_point(symbol_in(module, escapes[i].name), escapes[i].escape);
    }
}

void escapes_start(void)
{
    if (likely(started)) {
        return;
    }
    runtime_lock();
    for (const struct module *module = modules_first(); module != NULL && !started; module = module->next) {
        set_points_in(module);
    }
    started = true;
    runtime_unlock();
}

void escapes_module_added(const struct module *module)
{
    if (started) {
        set_points_in(module);
    }
}

void escapes_stop(void)
{
    started = false;
}

static uintptr_t saved_pointer(uintptr_t buffer, unsigned index)
{
    const struct module *libc = libc_module();
    uint64_t word = 0;
    uint64_t secret;
    if (!program_load(buffer + index * sizeof word, &word) || (libc != NULL && libc->libc == LIBC_MUSL)) {
        return word;
    }
    if (!program_load(cpu_fs_base() + POINTER_GUARD_OFFSET, &secret)) {
        return 0;
    }
    return (word >> POINTER_ROTATION | word << (64 - POINTER_ROTATION)) ^ secret;
}

enum reach { REACH_FOUND, REACH_OTHER_STACK, REACH_UNKNOWN };

/* Walks out to the frame that holds `target`. A signal frame may lead to another stack on the way. */
static enum reach walk_to(struct thread *thread, uintptr_t target, bool marks_skipped)
{
    enum { MOST_FRAMES = 1 << 20 };
    struct walk walk;
    uintptr_t start = thread->regs.gpr[RSP];
    bool more = walk_start(&walk, &thread->regs, thread->regs.rip, NULL);
    bool guessed = !more;
    for (unsigned frames = 0; more && frames < MOST_FRAMES; frames++) {
        const uintptr_t inner = walk.values[RSP];
        const bool is_signal_frame = walk.info->rule.is_signal_frame;
        guessed |= walk.info->is_guess;
        more = walk_to_caller(&walk);
        const bool found = inner == target || (more && !is_signal_frame && inner < target && target < walk.values[RSP]);
        if (marks_skipped && (found || is_signal_frame)) {
            returns_mark_skipped(thread, start, found ? target : inner);
            start = walk.values[RSP];
        }
        if (found) {
            return REACH_FOUND;
        }
    }
    return guessed ? REACH_UNKNOWN : REACH_OTHER_STACK;
}

/* Some coroutines switch stacks by longjmp, and that ends no activation. */
static void begin_longjmp(struct thread *thread)
{
    enum { LARGEST_UNWALKED = 1 << 14 };
    const uintptr_t rsp = thread->regs.gpr[RSP];
    const uintptr_t target = saved_pointer(thread->regs.gpr[RDI], JUMP_RSP);
    thread->returns.jumping_to = 0;
    const enum reach reach = walk_to(thread, target, false);
    if (reach == REACH_FOUND) {
        walk_to(thread, target, true);
    } else if (reach == REACH_UNKNOWN && target - rsp < LARGEST_UNWALKED) {
        returns_mark_skipped(thread, rsp, target);
    } else {
        return;
    }
    if (point_set_after_call(saved_pointer(thread->regs.gpr[RDI], JUMP_RIP))) {
        thread->returns.jumping_to = target;
    } else {
        returns_skip(thread, rsp, target);
    }
}

/* A destructor that runs on the way to the catch reuses the stack of the calls that have been skipped so far. */
static void await_landing(struct thread *thread, uintptr_t pad)
{
    runtime_lock();
    struct point *point = point_set(pad);
    if (point != NULL) {
        point->site->is_target = true;
        thread->returns.landing_at = pad;
        thread->returns.landing_from = thread->regs.gpr[RSP];
    }
    runtime_unlock();
}

void escape_begin(struct thread *thread, enum escape escape)
{
    struct returns_state *state = &thread->returns;
    const uintptr_t rsp = thread->regs.gpr[RSP];
    if (escape == ESCAPE_LONGJMP && returns_are_awaited(thread)) {
        begin_longjmp(thread);
    } else if (escape == ESCAPE_THROW) {
        state->thrown_from = rsp;
    } else if (escape == ESCAPE_LAND && returns_are_awaited(thread)) {
        await_landing(thread, thread->regs.gpr[RSI]);
    } else if (escape == ESCAPE_CATCH && state->thrown_from != 0) {
        returns_skip(thread, state->thrown_from, rsp);
        state->thrown_from = 0;
    }
}
