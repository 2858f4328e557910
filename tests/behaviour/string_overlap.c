/*
 * An overlapping `rep movsb` repeats its first byte, as it does natively, and the replay agrees.
 *
 * record: -w buffer
 * history: none
 */
#include "expect.h"

volatile char buffer[64];

int main(void)
{
    for (int i = 1; i <= ROUNDS; i++) {
        volatile char *from = buffer;
        volatile char *to = buffer + 1;
        size_t count = 63;
        buffer[0] = (char)i;
        __asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
        CHECK(buffer[63] == i);
    }
    EXPECT_SOME("write|update buffer covers=0+64");
    EXPECT_SOME("read|update buffer covers=0+64");
    return 0;
}
