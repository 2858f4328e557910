/*
 * A call that writes part of a struct and then fails with EFAULT is still the writer of that part.
 */
#include "expect.h"

int main(void)
{
    char *pages = map_pages(2);
    CHECK(munmap(pages + PAGE, PAGE) == 0);
    watch(pages + PAGE - 256, 5, "system");
    CHECK(syscall(SYS_uname, pages + PAGE - 256) == -1 && errno == EFAULT);
    EXPECT("write system new=text:Linux via=syscall:uname");
    return 0;
}
