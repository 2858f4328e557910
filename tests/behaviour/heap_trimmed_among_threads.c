/*
 * The heap shrinks over pages that were guarded, and is trimmed around those that are, while threads use one of them.
 *
 * record: --depth 1
 * varies: count
 * glibc: it calls malloc_trim
 */
#include "company.h"

#include <malloc.h>

enum { BLOCKS = 8, WORDS = 5 * PAGE / sizeof(long) };

int main(void)
{
    company_start(calloc(1, sizeof(struct counters)));
    for (long i = 1; i <= ROUNDS; i++) {
        volatile long *blocks[BLOCKS];
        for (int j = 0; j < BLOCKS; j++) {
            /* calloc trusts that pages which come from the kernel are zero. */
            blocks[j] = calloc(WORDS, sizeof(long));
            watch(blocks[j] + WORDS - 1, sizeof(long), "end");
            watch(blocks[j] + WORDS / 2, sizeof(long), "middle");
            CHECK(blocks[j][WORDS / 2 + 1] == 0);
            blocks[j][WORDS / 2 + 1] = i;
            blocks[j][WORDS / 2] = i;
            blocks[j][WORDS - 1] = i;
            EXPECT("write middle old=0 new=%ld", i);
            EXPECT("write end old=0 new=%ld", i);
        }
        for (int j = 0; j < BLOCKS; j += 2)
            free((void *)blocks[j]);
        CHECK(malloc_trim(0) == 1);
        company_await();
        for (int j = 1; j < BLOCKS; j += 2) {
            CHECK(blocks[j][WORDS - 1] == i && blocks[j][WORDS / 2 + 1] == i);
            EXPECT("read end value=%ld", i);
            free((void *)blocks[j]);
        }
        CHECK(malloc_trim(0) == 1);
    }
    company_stop();
    return 0;
}
