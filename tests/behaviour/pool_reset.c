/*
 * A pool's blocks end when it is reset, when its memory is freed or unmapped, when the frame that holds it returns,
 * and when their bytes are handed out again.
 *
 * record: --alloc site -w '*latest' -w 'pair->second' --allocator 'take(size=2)'
 * record: --allocator 'take_current(size=1, pool=current)' --deallocator 'reset(pool=pool)'
 * record: --deallocator 'clear(block=1)' --deallocator 'reset_both(pool=all)'
 * compile: -fno-builtin -Wno-use-after-free
 * varies: values
 * glibc: musl's malloc unmaps or checks what this program misuses, so it crashes natively
 */
#include "expect.h"

enum { HEADER = 8, ROOM = 512 };

struct pool {
    char *memory;
    size_t used;
};

static char memory[2][ROOM];
static struct pool first = {memory[0], 0};
static struct pool second = {memory[1], 0};
struct pool *current = &second;
volatile char *volatile latest;

struct pair {
    volatile long first;
    volatile long second;
} *volatile pair;

static OPAQUE void *take(struct pool *pool, size_t size)
{
    char *header = pool->memory + pool->used;
    *(volatile size_t *)header = size;
    pool->used += HEADER + size;
    return header + HEADER;
}

static OPAQUE void *take_current(size_t size)
{
    return take(current, size);
}

static OPAQUE void reset(struct pool *pool)
{
    pool->used = 0;
}

static OPAQUE void clear(struct pool *pool)
{
    memset(pool->memory, 0, pool->used);
    pool->used = 0;
}

static OPAQUE void reset_both(void)
{
    first.used = second.used = 0;
}

static OPAQUE volatile char *site(struct pool *pool, size_t size)
{
    return pool != NULL ? take(pool, size) : take_current(size);
}

static void by_reset(void)
{
    volatile char *ended = site(&first, 16);
    volatile char *lasting = site(NULL, 24);
    latest = take(&first, 32);
    reset(&first);
    ended[0] = 1;
    lasting[0] = 2;
    latest[0] = 3;
    EXPECT("watch site size=16");
    EXPECT("watch site size=24");
    EXPECT("watch *latest size=32");
    EXPECT("unwatch site size=16 stack=reset,...");
    EXPECT("unwatch *latest");
    EXPECT("write site new=1 freed=true");
    EXPECT("write site new=2 freed=none");

    site(&first, 8);
    reset_both();
    EXPECT("watch site size=8");
    EXPECT("unwatch site size=24 stack=reset_both,...");
    EXPECT("unwatch site size=8 stack=reset_both,...");
    lasting[0] = 4;
    EXPECT("write site new=4 freed=true");
}

static void member_behind_pointer(void)
{
    pair = take(&first, sizeof *pair);
    pair->second = 1;
    reset(&first);
    pair->second = 2;
    EXPECT("watch pair->second");
    EXPECT("write pair->second new=1");
    EXPECT("unwatch pair->second stack=reset,...");
}

/* The program may read a header that the pool has put where a block was. */
static void header_over_old_block(void)
{
    take(&first, 8);
    site(&first, 8);
    reset(&first);
    take(&first, 16);
    CHECK(((volatile size_t *)take(&first, 40))[-1] == 40);
    reset(&first);
    EXPECT("watch site size=8");
    EXPECT("unwatch site stack=reset,...");
}

static void by_pool_given_as_block(void)
{
    site(&second, 16);
    clear(&second);
    EXPECT("watch site");
    ALLOW("write site freed=none stack=...,clear,...");
    EXPECT("unwatch site stack=clear,...");
}

static void by_reuse(void)
{
    volatile char *old = site(&first, 64);
    first.used = 0;
    take(&first, 8);
    old[40] = 1;
    EXPECT("watch site size=64");
    EXPECT("unwatch site size=64");
    reset(&first);
}

static OPAQUE void by_free(void)
{
    struct pool pool = {malloc(ROOM), 0};
    volatile char *block = site(&pool, 64);
    free(pool.memory);
    block[32] = 5; /* NOLINT(clang-analyzer-unix.Malloc): the bug under test */
    char *again = malloc(ROOM);
    CHECK(again + HEADER == block);
    block[32] = 6;
    free(again);
    EXPECT("watch site");
    EXPECT("unwatch site stack=by_free,main");
    EXPECT("write site new=5 freed=true");
}

static void by_munmap(void)
{
    struct pool pool = {map_pages(1), 0};
    site(&pool, 64);
    CHECK(munmap(pool.memory, PAGE) == 0);
    EXPECT("watch site");
    EXPECT("unwatch site stack=*munmap,...");
}

static OPAQUE void by_return(void)
{
    char local[ROOM];
    struct pool pool = {local, 0};
    site(&pool, 64)[0] = 7;
    EXPECT("watch site");
    EXPECT("write site new=7");
    EXPECT("unwatch site");
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        by_reset();
        member_behind_pointer();
        header_over_old_block();
        by_pool_given_as_block();
        by_reuse();
        by_free();
        by_munmap();
        by_return();
    }
    return 0;
}
