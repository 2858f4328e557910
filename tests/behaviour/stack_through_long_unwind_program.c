/*
 * Stacks are right under a function whose stack pointer moves at hundreds of calls, in whatever order they are met.
 *
 * record: -w counter
 */
#include "expect.h"

volatile int counter;

/* The last arguments go on the stack. */
OPAQUE void seven(int number, int b, int c, int d, int e, int f, int g)
{
    counter = number + b + c + d + e + f + g;
}

OPAQUE void nine(int number, int b, int c, int d, int e, int f, int g, int h, int i)
{
    counter = number + b + c + d + e + f + g + h + i;
}

#define ONE(n) (seven(n, 0, 0, 0, 0, 0, 0), nine(n, 0, 0, 0, 0, 0, 0, 0, 0))
#define FOUR(n) (ONE(n), ONE((n) + 1), ONE((n) + 2), ONE((n) + 3))
#define SIXTEEN(n) (FOUR(n), FOUR((n) + 4), FOUR((n) + 8), FOUR((n) + 12))

OPAQUE void many_calls(int parts)
{
    if (parts & 1) {
        SIXTEEN(0);
    }
    if (parts & 2) {
        SIXTEEN(16);
    }
    if (parts & 4) {
        SIXTEEN(32);
    }
}

int main(void)
{
    many_calls(2);
    many_calls(1);
    many_calls(4);
    EXPECT_TOTAL(48, "write counter stack=seven,many_calls,main");
    EXPECT_TOTAL(48, "write counter stack=nine,many_calls,main");
    return 0;
}
