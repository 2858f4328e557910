/*
 * Once its last object is unwatched, a busy page is ordinary private memory again.
 */
#include "expect.h"

enum { BUSY = 2000, LIVES = 3 };

static PAGE_ALIGNED volatile long pages[2][PAGE / sizeof(long)];

static void live(volatile long *word)
{
    watch(word, sizeof *word, "word");
    for (long i = 1; i <= BUSY; i++) {
        *word = i;
        pages[1][9] += 1;
    }
    CHECK(ichnaea_unregister_object(word) == 0);
    CHECK(mremap((void *)word, 0, PAGE, MREMAP_MAYMOVE) == MAP_FAILED);
}

int main(void)
{
    for (int i = 0; i < LIVES; i++) {
        live(pages[0]);
        CHECK(madvise((void *)pages[0], PAGE, MADV_DONTNEED) == 0 && pages[0][0] == 0);
        live(pages[1]);
    }
    CHECK(pages[1][9] == 2L * LIVES * BUSY);
    map_pages_at(pages[1], 1, MAP_PRIVATE | MAP_FIXED);
    pages[1][0] = 42;
    pid_t child = fork();
    if (child == 0)
        _exit((int)pages[1][0]);
    CHECK(wait_for(child) == 42);
    EXPECT_TOTAL(2 * LIVES * BUSY, "write word");
    return 0;
}
