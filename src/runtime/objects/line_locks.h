/*
 * Line locks give each byte one exact history. A lock stands for many 64-byte lines, so that threads working on
 * different lines seldom meet. Shared memory also takes locks in the trace, by the line's place in its page, which is
 * the same in every process.
 */
#ifndef ICHNAEA_RUNTIME_OBJECTS_LINE_LOCKS_H
#define ICHNAEA_RUNTIME_OBJECTS_LINE_LOCKS_H

#include "format/header.h"
#include "runtime/arch/sys.h"
#include "runtime/base/thread.h"

#define LINE_SHIFT 6U
#define LINE_BYTES ((uintptr_t)64)
#define LINES_PER_PAGE 64U

extern struct trace_lock line_locks[LINES_PER_PAGE];

static inline unsigned line_lock_number(uintptr_t address)
{
    return (unsigned)((address >> LINE_SHIFT) + (address >> PAGE_SHIFT) * 23) % LINES_PER_PAGE;
}

void line_set_add(struct line_set *set, uintptr_t start, size_t size);

/* A thread holds one set at a time. */
void lines_lock(struct thread *thread, struct line_set set);
void lines_lock_range(struct thread *thread, uintptr_t start, size_t size);
void lines_unlock(struct thread *thread);

/* Keeps every other thread of this space from accessing any object. Sets taken meanwhile add only their shared
 * locks. */
void lines_lock_all(struct thread *thread);
void lines_unlock_all(struct thread *thread);

/* Frees this space's locks that a thread holds and will never release. Shared ones are taken over in time. */
void lines_abandon(struct thread *thread);

/* For assertions: whether no other thread of this space can be at work on the range. */
bool lines_are_held(const struct thread *thread, uintptr_t start, size_t size);

/* A time later than any given out under the locks held, or on this thread. */
uint64_t lines_now(struct thread *thread);

#endif
