/*
 * Unmapping an object, or mapping over it, ends its life. What comes to its address later is not watched.
 */
#include "expect.h"

int main(void)
{
    volatile int *page = map_pages(1);
    for (int i = 0; i < ROUNDS; i++) {
        watch(page, sizeof *page, "object");
        *page = 1;
        EXPECT("write object old=0 new=1 id=%d", i + 1);
        if (i % 2)
            CHECK(munmap((void *)page, PAGE) == 0);
        map_pages_at(page, 1, MAP_PRIVATE | MAP_FIXED);
        EXPECT("unwatch object");
        page[0] = 0;
    }
    return 0;
}
