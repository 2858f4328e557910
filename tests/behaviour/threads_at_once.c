/*
 * A thousand threads are alive at once, and each one's access is recorded.
 *
 * record: -w counter
 * varies: order
 */
#include "expect.h"

enum { THREADS = 1000 };

long counter;
static pthread_barrier_t barrier;

THREAD(add)
{
    pthread_barrier_wait(&barrier);
    __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
    return NULL;
}

int main(void)
{
    pthread_barrier_init(&barrier, NULL, THREADS);
    run_threads(THREADS, add);
    CHECK(counter == THREADS);
    EXPECT_TOTAL(THREADS, "update counter stack=add");
    EXPECT("read counter");
    return 0;
}
