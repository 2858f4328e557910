/*
 * A thread is joined whatever becomes of a watch on the page of its control block while the joiner sleeps.
 *
 * record: --depth 1
 * varies: values
 * glibc: musl unmaps a thread's control block when it is joined
 */
#include "changes.h"

static __thread volatile long local;
static volatile long *offered;
static pthread_t thread;
static pthread_barrier_t barrier;

THREAD(offer_local)
{
    skip_unless((uintptr_t)pthread_self() / PAGE == (uintptr_t)&local / PAGE,
                "the control block has a page of its own");
    offered = &local;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    local = 5;
    return &barrier;
}

static void join(void)
{
    CHECK(join_thread(thread) == &barrier);
}

int main(void)
{
    CHECK(pthread_barrier_init(&barrier, NULL, 2) == 0);
    for (enum change change = 0; change < CHANGES; change++) {
        thread = start_thread(offer_local, NULL);
        pthread_barrier_wait(&barrier);
        struct trial trial = {.change = change, .object = (void *)offered, .size = sizeof local, .call = join};
        trial_begin(&trial, "local");
        trial_change(&trial);
        pthread_barrier_wait(&barrier);
        trial_end(&trial);
        EXPECT_TOTAL(ends_recorded(change), "write %s old=0 new=5", trial.name);
    }
    return 0;
}
