/*
 * A site that keeps faulting stops costing a trap.
 *
 * record: -w counter
 * traps: 100
 */
#include "expect.h"

volatile long counter ICHNAEA_ISOLATE_GLOBAL;

int main(void)
{
    for (long i = 0; i < 2000; i++)
        counter = i;
    EXPECT_TOTAL(2000, "write counter size=8 stack=main");
    return 0;
}
