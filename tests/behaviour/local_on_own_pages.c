/*
 * ICHNAEA_LOCAL is watched until its scope ends, and the rest of the frame takes no trap. The stack can still grow
 * from below one that lies deeper than it has ever been.
 *
 * traps: 10
 * varies: values
 */
#include "expect.h"

struct pair {
    volatile int left;
    volatile int right;
};

static NOINLINE void descend(int depth)
{
    volatile int beside = 0;
    {
        ICHNAEA_LOCAL(struct pair, pair);
        EXPECT("watch pair size=8");
        pair->right = depth;
        beside = depth;
        EXPECT("write pair field=right new=%d stack=descend*", depth);
        if (depth > 0)
            descend(depth - 1);
    }
    EXPECT("unwatch pair stack=...,descend*");
    CHECK(beside == depth);
}

int main(void)
{
    descend(40);
    return 0;
}
