/*
 * Locks that spin, then sleep, and survive their owner's death. A death under the first or the last of them makes the
 * trace incomplete. They are taken in this order:
 *
 *   1. the runtime lock, for any change to objects, guards, modules or code; it is recursive;
 *   2. line locks (objects/line_locks.h), around an access;
 *   3. the leaf lock, for short work that takes no other lock; it is recursive too.
 */
#ifndef ICHNAEA_RUNTIME_BASE_LOCK_H
#define ICHNAEA_RUNTIME_BASE_LOCK_H

#include "format/header.h"
#include "runtime/arch/sys.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <time.h>

/* A thread in a loop takes a lock again before any sleeper wakes. So one that has slept for long claims the next turn,
 * and the others keep off. A claim lapses after this long, since its thread may be stopped or dead. */
#define LOCK_CLAIM_TICKS UINT64_C(10000000)

enum lock_scope { LOCK_PRIVATE, LOCK_SHARED };

/* An id names a thread or a process only within its PID namespace, so an owner is the two together. */
static inline uint64_t owner_of(uint32_t pid_namespace, uint32_t id)
{
    return (uint64_t)pid_namespace << 32 | id;
}

/* Whether the caller, `self`, can be sure that `owner` no longer exists. */
bool owner_is_gone(uint64_t owner, uint64_t self, enum lock_scope scope);

void lock_wait(struct trace_lock *lock, uint64_t self, enum lock_scope scope);

static inline void lock_take(struct trace_lock *lock, uint64_t self, enum lock_scope scope)
{
    uint64_t nobody = 0;
    if (atomic_load_explicit(&lock->claimed_at, memory_order_relaxed) != 0 ||
        !atomic_compare_exchange_strong_explicit(&lock->owner, &nobody, self, memory_order_acquire,
                                                 memory_order_relaxed)) {
        lock_wait(lock, self, scope);
    }
}

static inline void lock_release(struct trace_lock *lock, uint64_t self)
{
    /* It may have been taken from us while we were stopped. */
    if (atomic_load_explicit(&lock->owner, memory_order_relaxed) == self) {
        atomic_store_explicit(&lock->owner, 0, memory_order_release);
    }
}

void runtime_lock(void);
void runtime_unlock(void);
void leaf_lock(void);
void leaf_unlock(void);

/* About the calling thread. The inner locks are all that come after the runtime lock. */
bool runtime_lock_is_held(void);
bool leaf_lock_is_held(void);
bool inner_locks_are_free(void);

/* Frees the runtime lock and the leaf lock if `owner`, which will never release them, holds them. */
void locks_abandon(uint64_t owner);

/* Frees both locks in the child of a fork, whose parent held them. */
void locks_reset(void);

void sleep_ns(uint64_t nanoseconds);

/* Waiting for another thread by polling: it spins at first, then yields, then takes ever longer naps. Starts zeroed. */
struct backoff {
    uint64_t started; /* in ticks */
    unsigned yields;
    uint64_t nap_ns; /* the last; 0 until the first */
    uint64_t slept_ns;
};

void backoff_wait(struct backoff *backoff);

/* Makes every other thread that is running pass through the kernel. It then sees what the caller has written, code
 * included, and takes the signals that the caller has sent. False if the kernel refuses. */
bool threads_synchronise(void);

static inline void word_wait(_Atomic uint32_t *word, uint32_t seen, const struct timespec *timeout)
{
    SYS(futex, word, FUTEX_WAIT_PRIVATE, seen, timeout);
}

static inline void word_wake(_Atomic uint32_t *word)
{
    SYS(futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

#endif
