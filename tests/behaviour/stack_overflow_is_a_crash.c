/*
 * A recursion that runs out of stack, touching an object on the way, dies as it does natively.
 *
 * record: -w level --depth 2
 * status: 139
 * varies: count
 */
#include "expect.h"

#include <sys/resource.h>

volatile int level;

static NOINLINE void descend(int depth)
{
    char room[1000];
    __asm__ volatile("" : : "r"(room) : "memory");
    level = depth;
    if (depth < INT32_MAX)
        descend(depth + 1);
}

int main(void)
{
    CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20}) == 0);
    EXPECT_SOME("write level stack=descend");
    EXPECT("signal name=SIGSEGV stack=descend,descend");
    descend(0);
    return 0;
}
