/*
 * What was logged survives a crash, which is the last event and has its stack.
 *
 * record: -w counter
 * status: 139
 */
#include "expect.h"

volatile int counter;
static int *volatile nowhere;

static NOINLINE void crash(void)
{
    *nowhere = 1;
}

int main(void)
{
    for (int i = 1; i <= ROUNDS; i++) {
        counter = i;
        EXPECT("write counter new=%d", i);
    }
    EXPECT("signal name=SIGSEGV stack=crash,main");
    crash();
    return 0;
}
