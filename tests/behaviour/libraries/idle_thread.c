/* Gives a program a second thread, which takes no signal and does nothing. */
#include "../expect.h"

THREAD(stay_alive)
{
    for (;;)
        pause();
    return NULL;
}

static __attribute__((constructor)) void start_idle_thread(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_SETMASK, &all, &before) == 0);
    start_thread(stay_alive, NULL);
    CHECK(pthread_sigmask(SIG_SETMASK, &before, NULL) == 0);
}
