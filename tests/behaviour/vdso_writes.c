/*
 * Code in the vDSO, which cannot be patched, writes to an object.
 *
 * record: -w now
 * varies: values
 */
#include "expect.h"

#include <time.h>

struct timespec now;

int main(void)
{
    for (int i = 0; i < ROUNDS; i++)
        CHECK(clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0);
    EXPECT_SOME("write now covers=0+16 stack=...,main");
    EXPECT_TOTAL(ROUNDS, "write now offset=0");
    return 0;
}
