/*
 * An object ends before the call that replaces its memory. If the call then fails, the verdict says so.
 *
 * reason: failed
 */
#include "expect.h"

int main(void)
{
    volatile int *page = map_pages(1);
    watch(page, sizeof *page, "object");
    *page = 1;
    EXPECT("write object new=1");
    CHECK(mmap((void *)page, PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, -1, 0) == MAP_FAILED);
    CHECK(*page == 1);
    return 0;
}
