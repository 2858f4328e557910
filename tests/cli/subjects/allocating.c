/* Allocates blocks of telling sizes, in each way that hides the allocating function from the stack. */
#include <stdlib.h>
#include <string.h>

#define OUT_OF_LINE __attribute__((noinline))

void *volatile kept;
char shared[64];
volatile size_t length = sizeof shared;

OUT_OF_LINE void *make_plain(size_t size)
{
    void *block = malloc(size);
    kept = block;
    return block;
}

OUT_OF_LINE void *make_by_tail_call(size_t size)
{
    return malloc(size); /* line: tail */
}

OUT_OF_LINE void *make_by_two_tail_calls(size_t size)
{
    return make_by_tail_call(size + 1);
}

static inline __attribute__((always_inline)) void make_inlined(size_t size)
{
    kept = malloc(size);
}

static inline __attribute__((always_inline)) void touch_inlined(void)
{
    *(volatile char *)shared = 1;
}

OUT_OF_LINE void touch_by_tail_call(void)
{
    memset(shared, 2, length);
}

OUT_OF_LINE void touch_plain(void)
{
    *(volatile char *)shared = 3;
}

int main(void)
{
    make_plain(16);
    make_plain(24); /* line: plain */
    kept = make_by_tail_call(32);
    kept = make_by_two_tail_calls(39);
    make_inlined(48); /* line: inlined */
    /* line: empty */
    make_inlined(56);
    touch_inlined();
    touch_by_tail_call();
    touch_plain();
    return 0;
}
