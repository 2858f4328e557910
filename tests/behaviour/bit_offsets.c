/*
 * A bit test with a register offset reaches far from its operand, in both directions.
 */
#include "expect.h"

int main(void)
{
    char *pages = map_pages(3);
    watch(pages + PAGE, 64, "bits");
    for (int i = 0; i < ROUNDS; i++) {
        bool was_set = false;
        __asm__ volatile("btsq %2, (%1)" : "=@ccc"(was_set) : "r"(pages), "r"((PAGE + 8) * 8L + i) : "memory");
        CHECK(!was_set);
        EXPECT("update bits offset=8 size=8 old=0 new=%d", 1 << i);
        __asm__ volatile("btl %2, (%1)" : "=@ccc"(was_set) : "r"(pages + 2 * PAGE), "r"((8 - PAGE) * 8 + i) : "memory");
        CHECK(was_set);
        EXPECT("read bits offset=8 size=4 value=%d", 1 << i);
        __asm__ volatile("lock btrw %w2, (%1)" : "=@ccc"(was_set) : "r"(pages + PAGE + 32), "r"(i - 24 * 8) : "memory");
        EXPECT("update bits offset=8 size=2 new=0 atomic=true");
        /* The operand is watched, and the bit is not. */
        __asm__ volatile("btcq %1, (%0)" : : "r"(pages + PAGE), "r"(100 * 8L) : "memory", "cc");
    }
    return 0;
}
