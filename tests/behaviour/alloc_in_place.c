/*
 * --in-place keeps the heap's layout, so an overflow from an unwatched block still reaches the watched one.
 *
 * record: --alloc site --in-place
 */
#include "expect.h"

static NOINLINE volatile char *site(void)
{
    return calloc(1, 24);
}

static NOINLINE void overflow(volatile char *volatile block, size_t at)
{
    block[at] = 'x';
}

int main(void)
{
    volatile char *before = calloc(1, 24);
    volatile char *victim = site();
    printf("the victim is %td bytes on\n", victim - before);
    overflow(before, (size_t)(victim - before) + 2);
    free((void *)victim);
    free((void *)before);
    EXPECT("watch site");
    EXPECT("write site offset=2 new=text:x stack=overflow*");
    EXPECT("unwatch site stack=main");
    return 0;
}
