/*
 * MADV_DONTNEED zeroes an object. The last contents show it, though no access follows.
 *
 * reason: (?i)unseen|no recorded writer
 */
#include "expect.h"

int main(void)
{
    volatile char *page = map_pages(1);
    watch(page + 8, 8, "object");
    page[10] = 5;
    EXPECT("write object offset=2 new=5");
    CHECK(madvise((void *)page, PAGE, MADV_DONTNEED) == 0);
    EXPECT("unseen object offset=2 size=1 old=5 new=0");
    return 0;
}
