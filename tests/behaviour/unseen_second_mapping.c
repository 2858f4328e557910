/*
 * A write through a second mapping of the same memory is found by the next read.
 *
 * reason: (?i)unseen|no recorded writer
 */
#include "expect.h"

int main(void)
{
    volatile int *first = map_pages_at(NULL, 1, MAP_SHARED);
    volatile int *second = mremap((void *)first, 0, PAGE, MREMAP_MAYMOVE);
    CHECK(second != MAP_FAILED);
    watch(first, sizeof *first, "object");
    *second = 9;
    CHECK(*first == 9);
    EXPECT("unseen object old=0 new=9");
    EXPECT("read object value=9");
    return 0;
}
