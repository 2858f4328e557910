/*
 * An access that finds no object takes no lock, so that a race on a neighbour is still a race. Another thread may put
 * an object there meanwhile, and must not log its first contents until that access is over. So the access is announced
 * before the index is read for it.
 */
#ifndef ICHNAEA_RUNTIME_OBJECTS_UNLOCKED_H
#define ICHNAEA_RUNTIME_OBJECTS_UNLOCKED_H

#include "runtime/arch/sys.h"
#include "runtime/base/thread.h"

/* For an access within the address's line. The runtime lock must not be taken until it has ended. */
static inline void unlocked_begin(struct thread *thread, uintptr_t address)
{
    thread->touch.unlocked = address | 1U;
}

/* For an access to any address. */
static inline void unlocked_begin_anywhere(struct thread *thread)
{
    thread->touch.unlocked = UINT64_C(1) << 63 | ++thread->touch.unlocked_serial;
}

static inline void unlocked_end(struct thread *thread)
{
    atomic_store_explicit(&thread->touch.unlocked, 0, memory_order_release);
}

/* Waits for the accesses that may have missed an object which has just been put in the index. Holds no line lock. */
void unlocked_await(uintptr_t start, size_t size);

#endif
