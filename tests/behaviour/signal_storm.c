/*
 * A handler touches an object under a 10 kHz timer. Totals are exact, the handler only ever interrupts the program's
 * own code, and its stacks continue through the signal frame.
 *
 * record: -w counter
 * varies: count
 */
#include "expect.h"

#include <dlfcn.h>

enum { TICKS = 500 };

long counter ICHNAEA_ISOLATE_GLOBAL;
static volatile int ticks;
static greg_t interrupted[TICKS];

HANDLER(tick)
{
    if (ticks == TICKS)
        return;
    __asm__ volatile("incq %0" : "+m"(counter) : : "cc");
    interrupted[ticks++] = REGISTER(context, RIP);
}

static NOINLINE long spin(void)
{
    long turns = 0;
    for (; ticks < TICKS; turns++) {
        __asm__ volatile("incq %0" : "+m"(counter) : : "cc");
        for (int i = 0; i < 20000 && ticks < TICKS; i++)
            __asm__ volatile("");
        if (turns % 4 == 0)
            getppid();
    }
    return turns;
}

int main(void)
{
    handle(SIGALRM, tick, SA_RESTART);
    ualarm(100, 100);
    long turns = spin();
    ualarm(0, 0);
    CHECK(counter == turns + TICKS);
    for (int i = 0; i < TICKS; i++) {
        extern const char program_start[] __asm__("__executable_start");
        extern const char etext[];
        Dl_info place;
        CHECK((uintptr_t)interrupted[i] - (uintptr_t)program_start < (uintptr_t)etext - (uintptr_t)program_start ||
              (dladdr((void *)interrupted[i], &place) && !strstr(place.dli_fname, "libichnaea")));
    }
    EXPECT_TOTAL(turns, "update counter stack=spin,main");
    EXPECT_TOTAL(TICKS, "update counter stack=tick,...,main");
    EXPECT("read counter");
    return 0;
}
