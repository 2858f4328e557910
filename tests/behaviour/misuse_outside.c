/*
 * Of the writes around a block, just the bytes outside it are recorded, against the block that they were meant for.
 *
 * record: --misuse
 * compile: -fno-builtin -w
 * info: verified=false
 * history: none
 * varies: values
 * glibc: it relies on how glibc lays out blocks
 */
#include "misuse.h"

enum { LARGE = (1 << 20) + 2 };

static OPAQUE void rewrite(char *block, long index)
{
    volatile char *bytes = block;
    bytes[index] = bytes[index];
}

int main(void)
{
    for (size_t size = 9; size < 9 + ROUNDS; size++) {
        char *block = used(make(size), size);
        char *next = used(make(size), size);
        poke(block + size, 7);
        EXPECT("write heap outside=true offset=%zu size=1 new=7 address=%p stack=poke,main", size, block + size);
        poke_word(next + size - 1, 0x04030201);
        EXPECT("write heap outside=true offset=%zu size=3 new=hex:020304 freed=none", size);
        CHECK(peek(block + size) == 7); /* a read outside is no finding */
        rewrite(next, -1);
        EXPECT("write heap outside=true offset=-1 size=1 address=%p", next - 1);
    }

    char *large = make(LARGE);
    poke(large + LARGE - 1, 1);
    poke(large + LARGE, 2);
    EXPECT("write heap outside=true offset=%d size=1", LARGE);
    rewrite(large, -2);
    EXPECT("write heap outside=true offset=-2 size=1");

    poke(make(0), 3);
    EXPECT("write heap outside=true offset=0 size=1 new=3");
    return 0;
}
