/*
 * Hundreds of sites, long and short, are patched while threads run through them and signals arrive.
 *
 * record: -w slots -w ticks --depth 1
 * varies: count
 */
#include "expect.h"

#include <stdatomic.h>
#include <sys/time.h>

enum { THREADS = 3, SITES = 200, PASSES = 10 };

struct {
    atomic_long total;
    long own[THREADS];
} slots;
atomic_long ticks;
static pthread_barrier_t barrier;

HANDLER(tick)
{
    atomic_fetch_add(&ticks, 1);
}

THREAD(run_sites)
{
    long *own = &slots.own[(size_t)argument];
    long skipped = 0;
    for (int pass = 0; pass < PASSES; pass++) {
        pthread_barrier_wait(&barrier);
        /* Every other pass jumps to the instruction behind the short site. */
        __asm__ volatile(".rept %c4\nlock incq %0\ntest $1, %b3\njnz 1f\nmov %k3, (%2)\n1: inc %1\n.endr"
                         : "+m"(slots.total), "+r"(skipped)
                         : "D"(own), "a"(pass), "i"(SITES)
                         : "memory", "cc");
    }
    CHECK(skipped == (long)SITES * PASSES);
    return NULL;
}

int main(void)
{
    sigset_t alarm;
    pthread_barrier_init(&barrier, NULL, THREADS);
    handle(SIGALRM, tick, SA_RESTART);
    ualarm(200, 200);
    run_threads(THREADS, run_sites);
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm, NULL);

    CHECK(slots.total == (long)THREADS * SITES * PASSES);
    EXPECT_TOTAL(THREADS * SITES * PASSES, "update slots offset=0 atomic=true");
    EXPECT_TOTAL(THREADS * SITES * PASSES / 2, "write slots size=4");
    EXPECT_TOTAL(ticks, "update ticks");
    EXPECT("read slots offset=0");
    EXPECT("read ticks");
    return 0;
}
