/*
 * A partly guarded mapping can grow in place, and its object stays watched. It can also move.
 */
#include "expect.h"

int main(void)
{
    volatile char *pages = map_pages(8);
    CHECK(munmap((char *)pages + 3 * PAGE, 5 * PAGE) == 0);
    watch(pages + PAGE, 1, "object");
    for (size_t size = 3; size < 8; size++) {
        CHECK(mremap((void *)pages, size * PAGE, (size + 1) * PAGE, 0) == pages);
        pages[size * PAGE] = 1;
        pages[PAGE] = (char)size;
        EXPECT("write object new=%zu", size);
    }
    volatile char *moved = map_pages(16);
    CHECK(mremap((void *)pages, 8 * PAGE, 16 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, moved) == moved);
    CHECK(moved[PAGE + 1] == 0 && moved[7 * PAGE] == 1 && moved[PAGE] == 7);
    ALLOW("read object value=7");
    return 0;
}
