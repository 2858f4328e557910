/*
 * A blocked signal that the tracer also uses can be taken with sigtimedwait, with its sender's value.
 *
 * record: -w counter
 */
#include "expect.h"

volatile int counter;

int main(void)
{
    const int signals[] = {SIGUSR1, SIGSEGV, SIGSYS, SIGILL};
    sigset_t all;
    sigfillset(&all);
    CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
    for (size_t i = 0; i < LENGTH(signals); i++) {
        siginfo_t info;
        CHECK(sigqueue(getpid(), signals[i], (union sigval){.sival_int = 5}) == 0);
        counter = signals[i];
        EXPECT("write counter new=%d", signals[i]);
        CHECK(sigtimedwait(&all, &info, &(struct timespec){0, 0}) == signals[i] && info.si_int == 5);
    }
    return 0;
}
