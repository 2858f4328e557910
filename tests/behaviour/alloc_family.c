/*
 * --alloc takes the blocks of every allocating function, through wrappers and inlining, with their alignment and
 * contents, and no others.
 *
 * record: --alloc site
 * varies: values
 */
#include "expect.h"

#include <malloc.h>

enum { SIZE = 100, WAYS = 9 };

static const size_t alignments[WAYS] = {16, 16, 16, 16, 64, 256, 8192, PAGE, 16};

static NOINLINE void *allocate(int way)
{
    void *block = NULL;
    char text[SIZE] = "";
    switch (way) {
    case 0:
        return malloc(SIZE);
    case 1:
        return calloc(SIZE / 4, 4);
    case 2:
        return realloc(*(void *volatile *)&block, SIZE);
    case 3:
        return reallocarray(NULL, 4, SIZE / 4);
    case 4:
        return memalign(alignments[way], SIZE);
    case 5:
        return aligned_alloc(alignments[way], SIZE);
    case 6:
        return posix_memalign(&block, alignments[way], SIZE) == 0 ? block : NULL;
    case 7:
        return valloc(SIZE);
    default:
        return strdup(memset(text, 'x', SIZE - 1));
    }
}

static inline __attribute__((always_inline)) void *site(int way)
{
    return allocate(way);
}

static NOINLINE void release(volatile char *block)
{
    free((void *)block);
}

int main(void)
{
    ALLOW("write site stack=*,allocate");
    for (int way = 0; way < WAYS; way++) {
        volatile char *other = allocate(way);
        volatile char *block = site(way);
        EXPECT("watch site size=%d address=%p stack=...,allocate*,site,main", SIZE, (void *)block);
        CHECK((uintptr_t)block % alignments[way] == 0 && malloc_usable_size((void *)block) >= SIZE);
        other[SIZE - 1] = 1;
        block[SIZE - 1] = 1;
        EXPECT("write site offset=%d new=1 freed=none %s", SIZE - 1, way == 1 ? "old=0" : "");
        release(other);
        release(block);
        EXPECT("unwatch site size=%d stack=release,main", SIZE);
    }
    return 0;
}
