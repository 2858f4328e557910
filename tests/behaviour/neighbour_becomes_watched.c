/*
 * A hot neighbour, whose site has been made free, is recorded from the moment that it is watched until it is not.
 */
#include "expect.h"

static volatile int pair[2] __attribute__((aligned(8)));

static NOINLINE void store_second(int value)
{
    pair[1] = value;
}

int main(void)
{
    watch(&pair[0], sizeof(int), "first");
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i <= 1000; i++)
            store_second(i);
        watch(&pair[1], sizeof(int), "second");
        store_second(7);
        EXPECT("write second old=1000 new=7");
        CHECK(ichnaea_unregister_object(&pair[1]) == 0);
    }
    return 0;
}
