/*
 * A program that writes GS keeps its value in every thread, and the verdict says why the recording stopped.
 *
 * record: -w counter
 * needs: fsgsbase
 * reason: wrote the GS register
 * info: verified=*
 */
#include "expect.h"

volatile int counter;

static pthread_barrier_t barrier;

static void check_own_base(long mark)
{
    long block[64] = {mark};
    const long untouched[64] = {mark};
    __asm__ volatile("wrgsbase %0" : : "r"(block) : "memory");
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < ROUNDS; i++) {
        long seen = 0;
        __atomic_add_fetch(&counter, 1, __ATOMIC_RELAXED);
        __asm__ volatile("mov %%gs:0, %0" : "=r"(seen) : : "memory");
        CHECK(seen == mark && getppid() > 0);
    }
    CHECK(memcmp(block, untouched, sizeof block) == 0);
}

THREAD(second)
{
    check_own_base(2);
    return NULL;
}

int main(void)
{
    counter = 1;
    EXPECT("write counter new=1");
    pthread_barrier_init(&barrier, NULL, 2);
    const pthread_t thread = start_thread(second, NULL);
    check_own_base(1);
    join_thread(thread);
    CHECK(counter == 1 + 2 * ROUNDS);
    return 0;
}
