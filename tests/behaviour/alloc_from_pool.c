/*
 * ICHNAEA_MARK_ALLOC_CHK gives --alloc and marked pointers the blocks of a pool, with their sizes and fields. A block
 * that is handed out again is a new object.
 *
 * record: --alloc site
 */
#include "expect.h"

struct item {
    volatile int key;
    volatile int value;
};

static char *pool;
static size_t used;

static void *take(size_t size)
{
    ICHNAEA_MARK_ALLOC_CHK(size, struct item *);
    pool = pool != NULL ? pool : (char *)calloc(1, PAGE);
    used += size;
    return pool + used - size;
}

static NOINLINE struct item *site(void)
{
    return (struct item *)take(sizeof(struct item));
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        used = 0;
        struct item *item = site();
        struct item *other = (struct item *)take(sizeof *other);
        if (i != 0)
            EXPECT("unwatch site");
        EXPECT("watch site size=8 address=%p stack=...,site*,main", (void *)item);
        item->value = i;
        other->value = i;
        EXPECT("write site new=%d field=value", i);
    }
    void *marked = NULL;
    ICHNAEA_MARK_PTR(marked);
    marked = take(3 * sizeof(struct item));
    EXPECT("watch *marked size=24");
    ((struct item *)marked)[2].key = 1;
    EXPECT("write *marked offset=16 field=*key");
    marked = NULL;
    ichnaea_mark("dropped");
    EXPECT("unwatch *marked");
    free(pool);
    EXPECT("unwatch site stack=main");
    return 0;
}
