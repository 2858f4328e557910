/*
 * Threads add to each other's locals and thread-locals, while they make calls on those pages of the stack. Each is
 * joined although its control block shares a guarded page, and the joiner sleeps there before the thread ends.
 *
 * record: -w visits --depth 1
 * varies: order values
 */
#include "expect.h"

enum { THREADS = 3, LAPS = 100 };

__thread long visits;
static struct {
    long *local;
    long *visits;
} offered[THREADS];
static pthread_barrier_t barrier;

static OPAQUE void add(long *counter) // NOLINT(readability-non-const-parameter): the builtin writes through it
{
    __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

THREAD(visit_all)
{
    const size_t self = (size_t)argument;
    skip_unless((uintptr_t)pthread_self() / PAGE == (uintptr_t)&visits / PAGE,
                "the control block has a page of its own");
    long local = 0;
    watch(&local, sizeof local, "local");
    offered[self].local = &local;
    offered[self].visits = &visits;
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < LAPS * THREADS; i++) {
        add(offered[i % THREADS].local);
        add(offered[i % THREADS].visits);
    }
    pthread_barrier_wait(&barrier);
    offered[self].local = NULL;
    CHECK(local == LAPS * THREADS);
    if (self == 0)
        await_sleep(getpid());
    return (void *)(visits == LAPS * THREADS ? argument : MAP_FAILED);
}

int main(void)
{
    CHECK(pthread_barrier_init(&barrier, NULL, THREADS) == 0);
    /* The second generation reuses the stacks of the first. */
    for (int generation = 0; generation < 2; generation++) {
        pthread_t threads[THREADS];
        for (size_t i = 0; i < THREADS; i++)
            threads[i] = start_thread(visit_all, (void *)i);
        for (size_t i = 0; i < THREADS; i++)
            CHECK(join_thread(threads[i]) == (void *)i);
    }
    /* A static glibc 2.41 clears the main thread's copy, and one frame is too few to show that this is start-up. */
    ALLOW("write visits id=1 old=0 new=0 stack=__memset_*");
    EXPECT_TOTAL(2 * THREADS * THREADS * LAPS, "update local stack=add");
    EXPECT_TOTAL(2 * THREADS * THREADS * LAPS, "update visits stack=add");
    EXPECT_TOTAL(2 * THREADS, "read local value=%d", LAPS * THREADS);
    EXPECT_TOTAL(2 * THREADS, "read visits value=%d", LAPS * THREADS);
    return 0;
}
