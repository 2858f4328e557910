/*
 * A thread that sleeps on a futex, in an object or beside one, is woken as natively whatever becomes of the watch.
 *
 * record: --depth 1
 * varies: count
 * history: none
 */
#include "changes.h"

#include <linux/futex.h>

/* Older kernel headers lack these. */
enum { FUTEX_WAITV_NUMBER = 449, FUTEX_OF_32_BITS = 2 };

struct waiter {
    uint64_t value;
    void *address;
    uint32_t flags;
    uint32_t reserved;
};

static struct {
    struct {
        pthread_mutex_t mutex;
        pthread_cond_t condition;
        bool ready;
        int word;
    } locks;
    long beside;
} * page;
static int elsewhere;
static pthread_t owner;
static pthread_barrier_t barrier;

static long futex(int *word, int operation, int value)
{
    return syscall(SYS_futex, word, operation, value, NULL);
}

static void hold(int protocol, int robustness)
{
    pthread_mutexattr_t attributes;
    CHECK(pthread_mutexattr_init(&attributes) == 0 && pthread_mutexattr_setprotocol(&attributes, protocol) == 0);
    CHECK(pthread_mutexattr_setrobust(&attributes, robustness) == 0);
    CHECK(pthread_mutex_init(&page->locks.mutex, &attributes) == 0 && pthread_mutex_lock(&page->locks.mutex) == 0);
}

static void hold_plain(void)
{
    hold(PTHREAD_PRIO_NONE, PTHREAD_MUTEX_STALLED);
}

static void hold_inheriting(void)
{
    hold(PTHREAD_PRIO_INHERIT, PTHREAD_MUTEX_STALLED);
}

THREAD(die_as_owner)
{
    hold((int)(intptr_t)argument, PTHREAD_MUTEX_ROBUST);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

static void start_owner(void)
{
    owner = start_thread(die_as_owner, (void *)PTHREAD_PRIO_NONE);
    pthread_barrier_wait(&barrier);
}

static void start_inheriting_owner(void)
{
    owner = start_thread(die_as_owner, (void *)PTHREAD_PRIO_INHERIT);
    pthread_barrier_wait(&barrier);
}

static void end_owner(void)
{
    pthread_barrier_wait(&barrier);
    join_thread(owner);
}

static void lock(void)
{
    CHECK(pthread_mutex_lock(&page->locks.mutex) == 0 && pthread_mutex_unlock(&page->locks.mutex) == 0);
}

static void unlock(void)
{
    CHECK(pthread_mutex_unlock(&page->locks.mutex) == 0);
}

static void inherit_from_the_dead(void)
{
    CHECK(pthread_mutex_lock(&page->locks.mutex) == EOWNERDEAD && pthread_mutex_consistent(&page->locks.mutex) == 0);
    unlock();
}

static void await_condition(void)
{
    CHECK(pthread_mutex_lock(&page->locks.mutex) == 0);
    while (!page->locks.ready)
        CHECK(pthread_cond_wait(&page->locks.condition, &page->locks.mutex) == 0);
    unlock();
}

static void signal_condition(void)
{
    CHECK(pthread_mutex_lock(&page->locks.mutex) == 0);
    page->locks.ready = true;
    CHECK(pthread_cond_signal(&page->locks.condition) == 0);
    unlock();
}

static void wait_here(void)
{
    CHECK(futex(&page->locks.word, FUTEX_WAIT_PRIVATE, 0) == 0);
}

static void wait_shared(void)
{
    CHECK(futex(&page->locks.word, FUTEX_WAIT, 0) == 0);
}

static void wait_elsewhere(void)
{
    CHECK(futex(&elsewhere, FUTEX_WAIT_PRIVATE, 0) == 0);
}

static void wait_for_either(void)
{
    const struct waiter waiters[] = {{.address = &elsewhere, .flags = FUTEX_OF_32_BITS | FUTEX_PRIVATE_FLAG},
                                     {.address = &page->locks.word, .flags = FUTEX_OF_32_BITS | FUTEX_PRIVATE_FLAG}};
    CHECK(syscall(FUTEX_WAITV_NUMBER, waiters, LENGTH(waiters), 0, NULL, 0) == 1);
}

static void wake_here(void)
{
    CHECK(futex(&page->locks.word, FUTEX_WAKE_PRIVATE, 1) == 1);
}

static void wake_shared(void)
{
    CHECK(futex(&page->locks.word, FUTEX_WAKE, 1) == 1);
}

static void wake_elsewhere(void)
{
    CHECK(futex(&elsewhere, FUTEX_WAKE_PRIVATE, 1) == 1);
}

static void requeue_here(void)
{
    CHECK(syscall(SYS_futex, &elsewhere, FUTEX_CMP_REQUEUE_PRIVATE, 0, 1, &page->locks.word, 0) == 1);
}

static void requeue_elsewhere(void)
{
    CHECK(syscall(SYS_futex, &page->locks.word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 1, &elsewhere, 0) == 1);
}

/* A sleeper that was requeued before the change is no longer on the word that its own call names. */
static const struct sleep {
    const char *label;
    void (*prepare)(void);
    void (*block)(void);
    void (*before_change)(void);
    void (*release)(void);
} sleeps[] = {
    {"mutex", hold_plain, lock, NULL, unlock},
    {"inheriting", hold_inheriting, lock, NULL, unlock},
    {"robust", start_owner, inherit_from_the_dead, NULL, end_owner},
    {"robust_inheriting", start_inheriting_owner, inherit_from_the_dead, NULL, end_owner},
    {"condition", NULL, await_condition, NULL, signal_condition},
    {"private", NULL, wait_here, NULL, wake_here},
    {"shared", NULL, wait_shared, NULL, wake_shared},
    {"requeued_here", NULL, wait_elsewhere, requeue_here, wake_here},
    {"requeued_away", NULL, wait_here, requeue_elsewhere, wake_elsewhere},
    {"vector", NULL, wait_for_either, NULL, wake_here},
};

static void try_sleep(const struct sleep *sleep, enum change change, bool inside)
{
    struct trial trial = {.change = change, .call = sleep->block};
    trial.object = inside ? (void *)&page->locks : &page->beside;
    trial.size = inside ? sizeof page->locks : sizeof page->beside;
    char label[40];
    snprintf(label, sizeof label, "%s_%s", inside ? "inside" : "beside", sleep->label);
    memset(page, 0, sizeof *page);
    if (sleep->prepare)
        sleep->prepare();
    trial_begin(&trial, label);
    if (sleep->before_change)
        sleep->before_change();
    trial_change(&trial);
    sleep->release();
    trial_end(&trial);
    /* To requeue a sleeper onto a word, and to wake it there, the kernel touches no byte of it. */
    if (inside && change == STAYS && sleep->block != wait_elsewhere)
        EXPECT_SOME("access %s tid=%d", trial.name, trial.tid);
}

int main(void)
{
    skip_unless(syscall(FUTEX_WAITV_NUMBER, NULL, 0, 0, NULL, 0) == -1 && errno == EINVAL, "no futex_waitv");
    page = map_pages(1);
    CHECK(pthread_barrier_init(&barrier, NULL, 2) == 0);
    for (const struct sleep *sleep = sleeps; sleep < sleeps + LENGTH(sleeps); sleep++) {
        for (enum change change = 0; change < CHANGES; change++) {
            try_sleep(sleep, change, false);
            try_sleep(sleep, change, true);
        }
    }
    ALLOW("access inside_*");
    return 0;
}
