#include "runtime/base/lock.h"

#include "runtime/base/assertions.h"
#include "runtime/base/runtime.h"
#include "runtime/base/thread.h"

#include <linux/membarrier.h>
#include <time.h>

enum {
    /* Spinning is limited by time, since the cost of a pause instruction differs tenfold between processors. */
    SPIN_TICKS = 20000,
    YIELDS = 8,
    /* Naps grow, so that a thousand waiters leave the holder some time to run. */
    FIRST_NAP_NS = 50000,
    LONGEST_NAP_NS = 20000000,
    NAP_BEFORE_CHECKS_NS = 400000,
    SLEEP_BEFORE_CLAIM_NS = 2000000,
    /* A shared lock is taken over after this long. Untraced, a stopped process or a zombie would block no other
     * process. */
    PATIENCE_NS = 1000000000,
};

struct recursive_lock {
    struct trace_lock lock;
    unsigned depth;
};

static struct recursive_lock outer;
static struct recursive_lock leaf;

void sleep_ns(uint64_t nanoseconds)
{
    struct timespec nap = {.tv_sec = (time_t)(nanoseconds / 1000000000), .tv_nsec = (long)(nanoseconds % 1000000000)};
    /* nanosleep would make the kernel forget what is left of a sleep of the program's (signal/restart.h). */
    SYS(ppoll, NULL, 0, &nap, NULL);
}

bool owner_is_gone(uint64_t owner, uint64_t self, enum lock_scope scope)
{
    /* Two processes that could not learn their namespaces need not be in the same one. */
    const bool is_comparable = owner >> 32 == self >> 32 && (self >> 32 != 0 || scope == LOCK_PRIVATE);
    return is_comparable && SYS(kill, (uint32_t)owner, 0) == -ESRCH;
}

void backoff_wait(struct backoff *backoff)
{
    backoff->started = backoff->started != 0 ? backoff->started : cpu_ticks();
    if (cpu_ticks() - backoff->started < SPIN_TICKS) {
        cpu_relax();
    } else if (backoff->yields < YIELDS) {
        backoff->yields++;
        SYS(sched_yield);
    } else {
        backoff->nap_ns = min_u64(max_u64(backoff->nap_ns + backoff->nap_ns / 4, FIRST_NAP_NS), LONGEST_NAP_NS);
        backoff->slept_ns += backoff->nap_ns;
        sleep_ns(backoff->nap_ns);
    }
}

bool threads_synchronise(void)
{
    if (!runtime_is_threaded() || SYS(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) == 0) {
        return true;
    }
    return SYS(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE) == 0 &&
           SYS(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) == 0;
}

static void drop_claim(struct trace_lock *lock, uint64_t claim)
{
    if (claim != 0) {
        atomic_compare_exchange_strong(&lock->claimed_at, &claim, 0);
    }
}

/* 0 if there is none, or it has lapsed. */
static uint64_t standing_claim(struct trace_lock *lock)
{
    const uint64_t claim = atomic_load_explicit(&lock->claimed_at, memory_order_relaxed);
    /* Another processor's counter may be a little ahead. */
    if (claim != 0 && cpu_ticks() - claim + LOCK_CLAIM_TICKS < 2 * LOCK_CLAIM_TICKS) {
        return claim;
    }
    drop_claim(lock, claim);
    return 0;
}

void lock_wait(struct trace_lock *lock, uint64_t self, enum lock_scope scope)
{
    uint64_t last_owner = 0;
    uint64_t last_time = 0;
    uint64_t stuck_for = 0;
    uint64_t own_claim = 0;

    for (struct backoff backoff = {0};;) {
        uint64_t owner = atomic_load_explicit(&lock->owner, memory_order_relaxed);
        if (owner != 0 && backoff.nap_ns != 0) {
            stuck_for = owner == last_owner && lock->last_time == last_time ? stuck_for + backoff.nap_ns : 0;
            last_owner = owner;
            last_time = lock->last_time;
        }
        const bool is_free = owner == 0 || (stuck_for > NAP_BEFORE_CHECKS_NS && owner_is_gone(owner, self, scope)) ||
                             (scope == LOCK_SHARED && stuck_for > PATIENCE_NS);
        uint64_t claim = standing_claim(lock);
        if (is_free && (claim == 0 || claim == own_claim) &&
            atomic_compare_exchange_strong(&lock->owner, &owner, self)) {
            drop_claim(lock, claim);
            return;
        }
        if (claim == 0 && backoff.slept_ns >= SLEEP_BEFORE_CLAIM_NS) {
            own_claim = cpu_ticks();
            /* The lock lies idle while its claimant sleeps, so the naps start short again. */
            if (atomic_compare_exchange_strong(&lock->claimed_at, &claim, own_claim)) {
                backoff = (struct backoff){0};
            }
        }
        backoff_wait(&backoff);
    }
}

/* The owner is dead, and what it was changing cannot be mended. Only a process that shared its memory can get here. */
static void report_if_unfinished(const struct recursive_lock *lock)
{
    if (lock->depth != 0 && !(lock == &outer && runtime.frozen)) {
        report(GAP_PAGE_OPEN, "A process was killed while Ichnaea was at work in memory that it shares with another, "
                              "as a child of vfork does. Later accesses may be missing, and the other process may "
                              "have misbehaved; record again.");
    }
}

static void take(struct recursive_lock *lock)
{
    const uint64_t self = thread_self()->lock_owner;
    if (atomic_load_explicit(&lock->lock.owner, memory_order_relaxed) == self) {
        lock->depth++;
        return;
    }
    lock_take(&lock->lock, self, LOCK_PRIVATE);
    report_if_unfinished(lock);
    lock->depth = 1;
}

static void release(struct recursive_lock *lock)
{
    if (--lock->depth == 0) {
        atomic_store_explicit(&lock->lock.owner, 0, memory_order_release);
    }
}

static bool is_held(const struct recursive_lock *lock)
{
    return atomic_load_explicit(&lock->lock.owner, memory_order_relaxed) == thread_self()->lock_owner;
}

bool runtime_lock_is_held(void)
{
    return is_held(&outer);
}

bool leaf_lock_is_held(void)
{
    return is_held(&leaf);
}

bool inner_locks_are_free(void)
{
    const struct thread *thread = thread_self();
    return !leaf_lock_is_held() && (thread->touch.held.own | thread->touch.held.shared) == 0;
}

void runtime_lock(void)
{
    ASSERT(runtime_lock_is_held() || (inner_locks_are_free() && thread_self()->touch.unlocked == 0));
    take(&outer);
}

void runtime_unlock(void)
{
    ASSERT(runtime_lock_is_held());
    release(&outer);
}

void leaf_lock(void)
{
    take(&leaf);
}

void leaf_unlock(void)
{
    ASSERT(leaf_lock_is_held());
    release(&leaf);
}

static void abandon(struct recursive_lock *lock, uint64_t owner)
{
    /* The lock is taken first, since a waiter may be taking it over too. */
    const uint64_t self = thread_self()->lock_owner;
    if (!atomic_compare_exchange_strong(&lock->lock.owner, &owner, self)) {
        return;
    }
    /* A thread gives up its own locks after a fault, which it reports itself. */
    if (owner != self) {
        report_if_unfinished(lock);
    }
    lock->depth = 0;
    lock_release(&lock->lock, self);
}

void locks_abandon(uint64_t owner)
{
    abandon(&leaf, owner);
    abandon(&outer, owner);
}

void locks_reset(void)
{
    outer = leaf = (struct recursive_lock){0};
}
