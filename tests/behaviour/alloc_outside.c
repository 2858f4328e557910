/*
 * A write beside a block in the arena is recorded, and so is the part of a write that sticks out of one.
 *
 * record: --alloc make
 * compile: -w
 * summary: writes outside a block
 * glibc: musl's malloc unmaps or checks what this program misuses, so it crashes natively
 */
#include "misuse.h"

int main(void)
{
    enum { MORE_THAN_FOR_A_SHORTCUT = 3000 };
    char *first = make(10);
    char *second = make(10);
    for (int i = 0; i < MORE_THAN_FOR_A_SHORTCUT; i++) {
        peek(first + 13);
        poke(first + 12, 1);
    }
    EXPECT_TOTAL(MORE_THAN_FOR_A_SHORTCUT, "write make outside=true offset=12 size=1 address=%p", first + 12);

    poke_word(second + 8, 0x04030201);
    EXPECT("write make offset=8 size=2 new=hex:0102 outside=none");
    EXPECT("write make offset=10 size=2 new=hex:0304 outside=true");

    /* Nothing lies before the first block but its margin. */
    poke(first - 1, peek(first - 1));
    EXPECT("write make offset=-1 outside=true address=%p", first - 1);
    return 0;
}
