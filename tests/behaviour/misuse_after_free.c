/*
 * Each access to a freed block is recorded, after the allocation and the free. Ordinary use leaves nothing.
 *
 * record: --misuse
 * compile: -fno-builtin -w
 * info: verified=false
 * history: none
 * varies: values
 * summary: (?s)read after free: 1 byte at offset 100 .* by peek .*allocated by make .* freed by release
 * glibc: musl's malloc unmaps or checks what this program misuses, so it crashes natively
 */
#include "misuse.h"

int main(void)
{
    for (int i = 0; i < 1000; i++)
        release(used(make(40 + i % 50), 40));

    for (int i = 0; i < ROUNDS; i++) {
        char *block = used(make(200 + 16 * i), 200);
        release(block);
        EXPECT("watch heap size=%d address=%p late=true stack=make,main", 200 + 16 * i, block);
        EXPECT("unwatch heap cause=free late=true stack=release,main");
        peek(block + 100);
        EXPECT("read heap offset=100 size=1 value=1 freed=true outside=none stack=peek,main");
        poke_word(block + 196, 5);
        EXPECT("write heap offset=196 size=4 old=0x01010101 new=5 freed=true stack=poke_word,main");
    }

    /* A block that was overrun has its free logged when that happens. */
    char *block = make(10);
    poke(block + 10, 1);
    EXPECT("watch heap size=10");
    EXPECT("write heap outside=true");
    release(block);
    EXPECT("unwatch heap cause=free late=none");
    return 0;
}
