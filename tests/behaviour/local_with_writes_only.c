/*
 * Under --writes no return is seen, and still nothing that reuses the stack is logged against a local.
 *
 * record: --writes
 */
#include "expect.h"

static NOINLINE void registered(int value)
{
    volatile int local = 0;
    watch(&local, sizeof local, "local");
    local = value;
    EXPECT("write local old=0 new=%d", value);
}

static NOINLINE void unregistered(int value)
{
    volatile int locals[64];
    for (size_t i = 0; i < LENGTH(locals); i++)
        locals[i] = value;
}

int main(void)
{
    for (int i = 1; i <= ROUNDS; i++) {
        registered(i);
        if (i % 2 == 0)
            unregistered(i);
    }
    EXPECT_TOTAL(ROUNDS, "unwatch local");
    return 0;
}
