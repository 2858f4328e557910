/*
 * A SIGSYS from one thread reaches another, and the user is told what it can do there.
 *
 * record: -w received
 * summary: sent SIGSYS to another
 */
#include "expect.h"

volatile int received;

static volatile pid_t sleeper;

HANDLER(count)
{
    received = 1;
}

THREAD(sleep_once)
{
    sleeper = gettid();
    CHECK(pause() == -1 && errno == EINTR);
    return NULL;
}

int main(void)
{
    handle(SIGSYS, count, 0);
    const pthread_t thread = start_thread(sleep_once, NULL);
    while (sleeper == 0)
        sched_yield();
    await_sleep(sleeper);
    CHECK(pthread_kill(thread, SIGSYS) == 0);
    join_thread(thread);
    EXPECT("write received new=1 stack=count");
    return 0;
}
