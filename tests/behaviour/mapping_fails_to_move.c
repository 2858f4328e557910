/*
 * When mremap finds no room to move an object, as in a huge realloc, the verdict says that its watch has ended.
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
    CHECK(mremap((void *)page, PAGE, ((size_t)1 << 47) - ((size_t)1 << 30), MREMAP_MAYMOVE) == MAP_FAILED);
    CHECK(*page == 1);
    return 0;
}
