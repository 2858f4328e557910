/*
 * A system call logs its writes when it returns, but other threads and processes can see them sooner. So it logs on
 * entry what it may write. It also says so in its thread's block, for whoever adds an object there while it runs.
 */
#ifndef ICHNAEA_RUNTIME_OBJECTS_PENDING_WRITES_H
#define ICHNAEA_RUNTIME_OBJECTS_PENDING_WRITES_H

#include "runtime/arch/sys.h"
#include "runtime/base/runtime.h"
#include "runtime/base/thread.h"
#include "runtime/objects/object.h"

enum call_writes_state { WRITES_NONE, WRITES_ANNOUNCED, WRITES_LOGGED };

/* Whether anything else can run in this memory before the thread's call returns. A child that it starts can. */
static inline bool call_is_concurrent(const struct thread *thread)
{
    const uint32_t number = thread->touch.writes.number;
    return runtime_is_threaded() || number == SYS_clone || number == SYS_clone3;
}

static inline void pending_writes_clear(struct thread *thread)
{
    thread->touch.writes.ranges.count = 0;
}

static inline void pending_writes_add(struct thread *thread, uintptr_t start, size_t size)
{
    range_set_add(&thread->touch.writes.ranges, start, range_end(start, size));
}

/* Shows the ranges to the other threads, if there are any. An object that was added before this may have been missed.
 */
static inline bool pending_writes_announce(struct thread *thread)
{
    const bool has_ranges = thread->touch.writes.ranges.count != 0;
    if (has_ranges) {
        thread->touch.writes.state = WRITES_ANNOUNCED;
    }
    return has_ranges;
}

/* Logs that the thread's call may write this part of the object. Needs its line locks. */
void pending_writes_log(struct thread *thread, const struct object *object, struct range range);

/* The same for the other threads' calls, when the object's contents have just been logged. */
void pending_writes_log_others(struct thread *thread, const struct object *object);

void pending_writes_finish(struct thread *thread, struct range written);

/* The call's writes are logged, and all lie in that range. */
static inline void pending_writes_end(struct thread *thread, struct range written)
{
    if (atomic_load_explicit(&thread->touch.writes.state, memory_order_relaxed) != WRITES_NONE) {
        pending_writes_finish(thread, written);
    }
}

#endif
