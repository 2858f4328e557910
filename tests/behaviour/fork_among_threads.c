/*
 * A child forked while other threads write finds no lock held, and a page that is consistent.
 *
 * record: -w counter --depth 1
 * varies: count
 */
#include "expect.h"

long counter;
static volatile long ahead;
static volatile long behind;
static volatile bool finished;

THREAD(add)
{
    while (!finished) {
        ahead++;
        __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
        behind++;
        for (int i = 0; i < 5000; i++)
            __asm__ volatile("");
    }
    return NULL;
}

int main(void)
{
    enum { CHILDREN = 30 };
    pthread_t thread = start_thread(add, NULL);
    for (int i = 0; i < CHILDREN; i++) {
        pid_t child = fork();
        if (child == 0) {
            long seen = __atomic_exchange_n(&counter, 0, __ATOMIC_RELAXED);
            _exit(behind <= seen && seen <= ahead && ahead <= behind + 1 ? 0 : 1);
        }
        CHECK(wait_for(child) == 0);
    }
    finished = true;
    join_thread(thread);
    EXPECT_TOTAL(CHILDREN, "update counter new=0 stack=main");
    EXPECT_TOTAL(ahead, "update counter stack=add");
    return 0;
}
