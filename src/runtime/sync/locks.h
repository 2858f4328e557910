/* The locks that a thread holds. They are followed while recording is paused too. The rules are those of order.h. */
#ifndef ICHNAEA_RUNTIME_SYNC_LOCKS_H
#define ICHNAEA_RUNTIME_SYNC_LOCKS_H

#include "runtime/sync/order.h"

/* The thread has taken it. `operation` is SYNC_LOCK or SYNC_READ_LOCK. */
void lock_was_taken(struct thread *thread, enum sync_primitive primitive, uintptr_t address,
                    enum sync_operation operation, uint32_t stack);

/* The thread is about to unlock it, whether or not it was seen to take it. False if it will still hold it. */
bool lock_is_leaving(struct thread *thread, enum sync_primitive primitive, uintptr_t address, uint32_t stack);

/* The thread initialises or destroys it. A child of fork may do so to a lock that it holds. */
void lock_is_reset(struct thread *thread, uintptr_t address);

/* How many times over the thread is known to hold it. */
uint32_t lock_depth(const struct thread *thread, uintptr_t address);

/* Whether those bytes are a mutex of glibc's that says that the thread holds it. */
bool mutex_is_owned(const struct thread *thread, uintptr_t address);

/* The child holds its own copies of the private locks. */
void locks_after_fork(struct thread *thread);

#endif
