/*
 * A thread that was running, with every signal blocked, before anything was watched is guarded too.
 */
#include "expect.h"

static volatile int object ICHNAEA_ISOLATE_GLOBAL;
static volatile int phase;

THREAD(store_when_told)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    phase = 1;
    while (phase != 2)
        continue;
    object = 5;
    EXPECT("write object new=5 tid=%d", gettid());
    return NULL;
}

int main(void)
{
    pthread_t thread = start_thread(store_when_told, NULL);
    while (phase != 1)
        usleep(100);
    watch(&object, sizeof object, "object");
    phase = 2;
    join_thread(thread);
    return 0;
}
