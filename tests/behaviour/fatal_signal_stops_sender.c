/*
 * A thread that sends its own process a fatal signal goes no further, whichever thread the kernel gives it to.
 */
#include "expect.h"

static volatile bool *went_on;

THREAD(terminate)
{
    await_sleep(getpid());
    kill(argument != NULL ? 0 : getpid(), SIGTERM);
    *went_on = true;
    _exit(0);
}

int main(void)
{
    went_on = map_pages_at(NULL, 1, MAP_SHARED);
    for (long i = 0; i < ROUNDS; i++) {
        pid_t child = fork();
        if (child == 0) {
            CHECK(setpgid(0, 0) == 0);
            /* A batch thread that wakes up does not preempt the sender. */
            pthread_t sender = start_thread(terminate, (void *)(i % 2));
            CHECK(pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0}) == 0);
            join_thread(sender);
        }
        CHECK(wait_for(child) == 128 + SIGTERM && !*went_on);
    }
    static volatile int counter;
    watch(&counter, sizeof counter, "counter");
    counter = 1;
    EXPECT("write counter new=1");
    return 0;
}
