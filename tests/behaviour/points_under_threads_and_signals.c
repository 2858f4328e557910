/*
 * No call, return or probe is lost or doubled while threads race through new points and a timer interrupts them.
 *
 * record: --call work --call on_tick --probe test:pass
 * varies: count
 */
#include "expect.h"

#include <stdatomic.h>
#include <sys/sdt.h>
#include <sys/time.h>

enum { THREADS = 4, CALLS = 4000 };

static atomic_int ticks;

int work(int value);

OPAQUE int work(int value)
{
    STAP_PROBE1(test, pass, value);
    return value + 1;
}

HANDLER(on_tick)
{
    ticks++;
    CHECK(work(0) == 1);
}

THREAD(caller)
{
    for (int i = 0; i < CALLS; i += 4)
        CHECK(work(work(work(work(i)))) == i + 4);
    return NULL;
}

int main(void)
{
    handle(SIGALRM, on_tick, SA_RESTART);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 100}}, NULL) == 0);
    run_threads(THREADS, caller);
    sigset_t all;
    CHECK(sigfillset(&all) == 0 && sigprocmask(SIG_BLOCK, &all, NULL) == 0);
    EXPECT_TOTAL(THREADS * CALLS + ticks, "call name=work");
    EXPECT_TOTAL(THREADS * CALLS + ticks, "probe name=test:pass stack=work");
    EXPECT_TOTAL(THREADS * CALLS + ticks, "return name=work unwound=none");
    EXPECT_TOTAL(ticks, "call name=on_tick");
    EXPECT_TOTAL(ticks, "return name=on_tick unwound=none");
    return 0;
}
