/*
 * A negative index watches the bytes before a block, and goes on when the block that they lie in is freed.
 *
 * record: -w later[-2] --changes
 * glibc: it relies on how glibc lays out blocks
 */
#include "expect.h"

#include <stdlib.h>

enum { WORDS = 3 };

long *volatile later;

int main(void)
{
    volatile long *earlier = calloc(WORDS, sizeof *earlier);
    later = calloc(WORDS, sizeof *later);
    const bool adjacent = (uintptr_t)&earlier[WORDS - 1] == (uintptr_t)later - 2 * sizeof *later;
    earlier[WORDS - 1] = 1;
    free((void *)earlier);
    earlier = malloc(WORDS * sizeof *earlier);
    earlier[WORDS - 1] = 2;
    CHECK(adjacent);
    EXPECT("write later* old=0 new=1 stack=main");
    EXPECT("write later* old=1 new=2 stack=main");
    free((void *)earlier);
    return 0;
}
