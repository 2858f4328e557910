/*
 * A blocked fault signal waits on one thread, out of signalfd's sight. The user is told when that happens.
 *
 * record: -w counter
 * summary: signalfd
 */
#include "expect.h"

volatile int counter;

int main(void)
{
    sigset_t bus;
    sigemptyset(&bus);
    sigaddset(&bus, SIGBUS);
    CHECK(sigprocmask(SIG_BLOCK, &bus, NULL) == 0 && kill(getpid(), SIGBUS) == 0);
    counter = sigwaitinfo(&bus, NULL);
    EXPECT("write counter new=%d", SIGBUS);
    return 0;
}
