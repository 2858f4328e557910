/*
 * A program that seals a watched page goes on, and the verdict says why the recording does not.
 *
 * reason: sealed
 * info: verified=*
 */
#include "expect.h"

enum { MSEAL = 462 };

int main(void)
{
    volatile int *page = map_pages(1);
    watch(page, sizeof *page, "object");
    *page = 1;
    EXPECT("write object new=1");
    skip_unless(syscall(MSEAL, page, PAGE, 0) == 0, "the kernel has no mseal");
    *page = 2;
    CHECK(*page == 2 && munmap((void *)page, PAGE) == -1 && errno == EPERM);
    return 0;
}
