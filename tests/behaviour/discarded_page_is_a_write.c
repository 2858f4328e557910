/*
 * MADV_DONTNEED zeroes an object, which is recorded as a write by that call.
 */
#include "expect.h"

int main(void)
{
    volatile long *page = map_pages(1);
    watch(page + 1, sizeof *page, "object");
    page[1] = -1;
    EXPECT("write object new=-1");
    CHECK(madvise((void *)page, PAGE, MADV_DONTNEED) == 0);
    EXPECT("write object offset=0 size=8 old=-1 new=0 via=syscall:madvise");
    return 0;
}
