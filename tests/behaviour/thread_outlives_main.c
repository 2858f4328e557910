/*
 * Recording goes on after the first thread has ended, and exit while other threads write spoils no verdict.
 *
 * record: -w counter --depth 1
 * varies: count
 * status: 3
 */
#include "expect.h"

enum { ADDS_AT_FULL_SPEED = 50000 };

long counter;

THREAD(add_forever)
{
    /* The trace stays small even if the other thread is slow to get a processor. */
    for (;;) {
        if (__atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED) > ADDS_AT_FULL_SPEED)
            usleep(50);
    }
    return NULL;
}

THREAD(end_process)
{
    join_thread((pthread_t)argument);
    start_thread(add_forever, NULL);
    while (__atomic_load_n(&counter, __ATOMIC_RELAXED) < 100)
        usleep(50);
    exit(3);
}

int main(void)
{
    EXPECT_SOME("update counter stack=add_forever");
    EXPECT_SOME("read counter stack=end_process");
    start_thread(end_process, (void *)pthread_self());
    pthread_exit(NULL);
}
