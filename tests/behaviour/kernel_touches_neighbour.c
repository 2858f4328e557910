/*
 * A call on a guarded page never fails with EFAULT, and one that touches only neighbours makes no event.
 */
#include "expect.h"

#include <sys/stat.h>
#include <sys/utsname.h>

int main(void)
{
    char *page = map_pages(1);
    watch(page + 2048, 4, "middle");
    memcpy(page + 3000, "/", 2);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(stat(page + 3000, (struct stat *)page) == 0);
        CHECK(uname((struct utsname *)(page + 2052)) == 0);
        CHECK(syscall(SYS_getrandom, page + 2040, 8, 0) == 8);
    }
    EXPECT_TOTAL(0, "access middle");
    return 0;
}
