/*
 * Nothing that a correct program or its allocator does is taken for a use after free: not caches, bins, merging,
 * clearing, copying or trimming, nor bytes that are handed out again on another thread, nor a look past a string's end.
 *
 * record: --alloc site --in-place
 * compile: -fno-builtin
 * varies: count
 * glibc: it calls malloc_trim
 */
#include "expect.h"

#include <malloc.h>

enum { SLOTS = 256, STEPS = 3000, THREADS = 3, GENERATIONS = 2 };

static char *slots[SLOTS];

static OPAQUE char *allocate(unsigned how, size_t size)
{
    void *block = NULL;
    switch (how % 5) {
    case 0:
        return calloc(1, size);
    case 1:
        return posix_memalign(&block, 64, size) == 0 ? block : NULL;
    case 2:
        return realloc(malloc(size / 2 + 1), size);
    default:
        return malloc(size);
    }
}

static OPAQUE char *site(unsigned how, size_t size)
{
    return allocate(how, size);
}

static size_t pick_size(unsigned *seed)
{
    const unsigned kind = (unsigned)rand_r(seed) % 64;
    return 1 + (size_t)rand_r(seed) % (kind == 0 ? 150000 : kind < 8 ? 3000 : 130);
}

/* Both ends of all that malloc_usable_size grants are used, and a string ends near the block's end. */
static void use(char *block, size_t size)
{
    const size_t usable = malloc_usable_size(block);
    const size_t length = usable - 1 < 200 ? usable - 1 : 200;
    CHECK(usable >= size);
    block[0] = 'x';
    char *text = block + usable - 1 - length;
    memset(text, 'x', length);
    text[length] = '\0';
    CHECK(strlen(text) == length && strchr(text, 'y') == NULL && strcmp(text, "y") < 0);
}

THREAD(churn)
{
    unsigned seed = (unsigned)(uintptr_t)argument + 1;
    for (unsigned step = 0; step < STEPS; step++) {
        const size_t size = pick_size(&seed);
        const unsigned how = (unsigned)rand_r(&seed);
        char **slot = &slots[(unsigned)rand_r(&seed) % SLOTS];
        char *block = step % 7 == 0 ? realloc(__atomic_exchange_n(slot, NULL, __ATOMIC_SEQ_CST), size)
                      : step % 2    ? site(how, size)
                                    : allocate(how, size);
        CHECK(block != NULL);
        use(block, size);
        free(__atomic_exchange_n(slot, block, __ATOMIC_SEQ_CST));
        if (step % 500 == 0) {
            malloc_trim(0);
            (void)mallinfo2();
        }
    }
    return NULL;
}

int main(void)
{
    churn((void *)THREADS);
    for (int generation = 0; generation < GENERATIONS; generation++)
        run_threads(THREADS, churn);
    for (int i = 0; i < SLOTS; i++)
        free(slots[i]);
    malloc_trim(0);
    EXPECT_SOME("write site freed=none");
    ALLOW("access site freed=none");
    return 0;
}
