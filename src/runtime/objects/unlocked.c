#include "runtime/objects/unlocked.h"

#include "runtime/base/lock.h"
#include "runtime/objects/line_locks.h"

/* An instruction takes this long only if a debugger holds its thread, or it waits for a userfault handler. */
#define PATIENCE_NS UINT64_C(2000000000)

void unlocked_await(uintptr_t start, size_t size)
{
    atomic_thread_fence(memory_order_seq_cst);
    for (const struct thread *other = thread_list(); other != NULL; other = other->next) {
        const uint64_t seen = other->touch.unlocked;
        const uintptr_t line = seen & -LINE_BYTES;
        const bool may_overlap = seen >> 63 != 0 || (seen != 0 && line < start + size && line + LINE_BYTES > start);
        struct backoff backoff = {0};
        while (may_overlap && other->in_use != 0 && other->touch.unlocked == seen && backoff.slept_ns < PATIENCE_NS) {
            backoff_wait(&backoff);
        }
    }
}
