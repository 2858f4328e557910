/* Call stacks, interned in the trace. Each thread remembers recent ones, and recognises them by their fingerprint. */
#ifndef ICHNAEA_RUNTIME_UNWIND_STACKS_H
#define ICHNAEA_RUNTIME_UNWIND_STACKS_H

#include "runtime/unwind/goroutine.h"
#include "runtime/unwind/memo.h"

struct stack {
    uint32_t id; /* 0 if the trace had no room */
    bool ignored;
    const struct stack_meta *meta;
};

walk_function stack_unwind;

/* The stack of the instruction at `pc`, with thread->regs as they are before it. Never NULL. The guard is open.
 * The event that it is for will have the thread's present goroutine. */
ALWAYS_INLINE const struct stack *stack_capture(struct thread *thread, uintptr_t pc)
{
    goroutine_note(thread);
    return memo_walk(thread, &thread->stack_memo, pc, stack_unwind);
}

/* The same, with at least the default number of frames whatever --depth and --count keep. */
const struct stack *stack_capture_deep(struct thread *thread, uintptr_t pc);

/* Call when code comes or goes, or its plan changes. */
void stacks_forget_code(uintptr_t start, uintptr_t end);

/* Call when the trace goes. */
void stacks_clear(void);

#endif
