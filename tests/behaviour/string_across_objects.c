/*
 * A long fill that passes over objects on several pages gives one event for each, and takes no trap for each byte.
 *
 * traps: 100
 */
#include "expect.h"

int main(void)
{
    enum { PAGES = 64 };
    char *pages = map_pages(PAGES);
    watch(pages + 5 * PAGE + 100, 8, "small");
    watch(pages + 40 * PAGE - 8, 16, "split");
    for (int i = 1; i <= ROUNDS; i++) {
        void *to = pages + 1;
        size_t count = PAGES * PAGE - 1;
        __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(i) : "memory");
        CHECK(pages[0] == 0 && pages[1] == i && pages[PAGES * PAGE - 1] == i);
    }
    EXPECT_TOTAL(ROUNDS, "write small offset=0 size=8");
    EXPECT_SOME("write split covers=0+16");
    return 0;
}
