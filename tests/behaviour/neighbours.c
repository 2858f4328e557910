/*
 * The bytes on either side of an object produce no events and keep their values, also where one site serves both.
 */
#include "expect.h"

static volatile int page[PAGE / sizeof(int)] PAGE_ALIGNED;

static NOINLINE void store(volatile int *place, int value)
{
    *place = value;
}

int main(void)
{
    volatile int elsewhere = 0;
    watch(&page[8], sizeof(int), "middle");
    for (int i = 1; i <= 100; i++) {
        page[7] = i;
        page[9] += i;
        store(&page[7], -i);
        store(&elsewhere, i);
        store(&page[8], i);
        EXPECT("write middle old=%d new=%d stack=store,main", i - 1, i);
        CHECK(page[7] == -i && page[9] == i * (i + 1) / 2 && elsewhere == i);
    }
    return 0;
}
