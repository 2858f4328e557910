/*
 * Code in the vDSO, which cannot be patched, writes to an object.
 *
 * record: -w now -w seconds
 * varies: count
 * glibc: musl's time stores the result itself
 */
#include "expect.h"

#include <time.h>

struct timespec now;
time_t seconds;

int main(void)
{
    for (int i = 0; i < ROUNDS; i++)
        CHECK(clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0 && time(&seconds) > 0);
    /* clock_gettime stores again whenever a tick interrupts it. time does not. */
    EXPECT_SOME("write now covers=0+16 stack=...,main");
    EXPECT_TOTAL(ROUNDS, "write seconds via=cpu module=*vdso*");
    return 0;
}
