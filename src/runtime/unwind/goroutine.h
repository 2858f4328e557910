/* Which goroutine a thread is running. The guard is open. */
#ifndef ICHNAEA_RUNTIME_UNWIND_GOROUTINE_H
#define ICHNAEA_RUNTIME_UNWIND_GOROUTINE_H

#include "format/plan_go.h"
#include "runtime/base/module.h"
#include "runtime/base/thread.h"

/* Of several copies of Go's runtime in one process, only the first is followed. */
struct go_runtime {
    const struct module *_Atomic module; /* NULL if there is none */
    int64_t g_offset;                    /* these are as in plan_go */
    uintptr_t g_offset_slot;
    struct go_layout layout;
};

extern struct go_runtime go_runtime;

/* Call with a module's PLAN_GO, under the runtime lock. */
void goroutines_follow(const struct module *module, const struct plan_item *item);
void goroutines_forget(void);

/* Where the calling thread keeps the `g` that it runs, or 0 if it has no thread-local storage yet. */
uintptr_t goroutine_slot(void);

void goroutine_look_up(struct thread *thread);

/* Makes the calling thread's next records its present goroutine's. Not between reserving and committing one. */
static inline void goroutine_note(struct thread *thread)
{
    if (unlikely(atomic_load_explicit(&go_runtime.module, memory_order_acquire) != NULL)) {
        goroutine_look_up(thread);
    }
}

#endif
