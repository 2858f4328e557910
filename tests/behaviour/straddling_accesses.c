/*
 * An access may start below an object, cover two, or cross the edge of a page, guarded on either side or both.
 */
#include "expect.h"

static NOINLINE void store(void *place, uint64_t value)
{
    __asm__ volatile("mov %1, %0" : "=m"(*(char(*)[8])place) : "r"(value));
}

int main(void)
{
    char *pages = map_pages(6);
    watch(pages + PAGE, 4, "after_edge");
    watch(pages + PAGE + 100, 2, "first");
    watch(pages + PAGE + 104, 4, "second");
    watch(pages + 2 * PAGE - 4, 4, "before_edge");
    watch(pages + 4 * PAGE - 4, 8, "over_edge");
    for (int i = 0; i < ROUNDS; i++) {
        const uint64_t bytes = 0x0807060504030201;
        store(pages + PAGE - 5, bytes);
        EXPECT("write after_edge offset=0 size=3 new=hex:060708");
        store(pages + PAGE + 99, bytes);
        store(pages + 2 * PAGE - 3, bytes);
        EXPECT("write before_edge offset=1 size=3 new=hex:010203");
        store(pages + 4 * PAGE - 4, bytes);
        EXPECT("write over_edge offset=0 size=8 new=hex:0102030405060708");
        CHECK(pages[PAGE - 5] == 1 && pages[2 * PAGE + 4] == 8);
    }
    EXPECT_TOTAL(ROUNDS, "write first offset=0 size=2 new=hex:0203");
    EXPECT_TOTAL(ROUNDS, "write second offset=0 size=3 new=hex:060708");
    return 0;
}
