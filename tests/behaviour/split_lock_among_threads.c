/*
 * A locked add stays atomic where it crosses into a guarded page, between two of them, or out of one.
 *
 * record: --depth 1
 * varies: order values
 */
#include "expect.h"

/* Some kernels make a thread sleep for each split lock, so there are few. */
enum { THREADS = 2, EDGES = 3 };

/* This changes both halves of the word, so a torn add would show in one of them. */
static const uint64_t step = 0x100000001;
static char *pages;
static pthread_barrier_t barrier;

static char *word_across(size_t edge)
{
    return pages + (edge + 1) * PAGE - 4;
}

static OPAQUE uint64_t add(void *word, uint64_t amount)
{
    __asm__ volatile("lock xadd %0, (%1)" : "+r"(amount) : "r"(word) : "memory", "cc");
    return amount;
}

THREAD(add_across_edges)
{
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < (size_t)ROUNDS * EDGES; i++)
        CHECK(add(word_across(i % EDGES), step) % step == 0);
    return NULL;
}

int main(void)
{
    pages = map_pages(EDGES + 1);
    const pid_t child = fork();
    if (child == 0)
        _exit((int)add(word_across(0), 0));
    skip_unless(wait_for(child) == 0, "split locks are fatal here");

    watch(pages + PAGE, 4, "into");
    watch(word_across(1), 8, "between");
    watch(word_across(2), 4, "out");
    CHECK(pthread_barrier_init(&barrier, NULL, THREADS) == 0);
    run_threads(THREADS, add_across_edges);
    for (size_t i = 0; i < EDGES; i++)
        CHECK(add(word_across(i), 0) == step * THREADS * ROUNDS);
    EXPECT_TOTAL(THREADS * ROUNDS + 1, "update into size=4 atomic=true");
    EXPECT_TOTAL(THREADS * ROUNDS + 1, "update between size=8 atomic=true");
    EXPECT_TOTAL(THREADS * ROUNDS + 1, "update out size=4 atomic=true");
    return 0;
}
