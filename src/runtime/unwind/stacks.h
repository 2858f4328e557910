/* Call stacks, interned in the trace. Each thread remembers recent ones, and recognises them by their fingerprint. */
#ifndef ICHNAEA_RUNTIME_UNWIND_STACKS_H
#define ICHNAEA_RUNTIME_UNWIND_STACKS_H

#include "runtime/base/thread.h"

struct stack {
    uint32_t id; /* 0 if the trace had no room */
    bool ignored;
    const struct stack_meta *meta;
};

/* The stack of the instruction at `pc`, with thread->regs as they are before it. Never NULL. The guard is open. */
const struct stack *stack_capture(struct thread *thread, uintptr_t pc);

/* The same, with at least the default number of frames whatever --depth and --count keep. */
const struct stack *stack_capture_deep(const struct thread *thread, uintptr_t pc);

/* Call when code comes or goes, or its plan changes. */
void stacks_forget_code(uintptr_t start, uintptr_t end);

/* Changes with each such call. */
uint64_t stacks_generation(void);

/* Call when the trace goes. */
void stacks_clear(void);

#endif
