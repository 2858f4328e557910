/*
 * --depth keeps the innermost frames of a recursion, however deep that goes.
 *
 * record: -w counter --depth 5
 */
#include "expect.h"

volatile int counter;

static NOINLINE void descend(int levels)
{
    if (levels > 1)
        descend(levels - 1);
    else
        counter = 1;
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        descend(4);
        EXPECT("write counter frames=5 stack=descend,descend,descend,descend,main");
        descend(5 + i * 100);
        EXPECT("write counter frames=5 stack=descend,descend,descend,descend,descend");
    }
    return 0;
}
