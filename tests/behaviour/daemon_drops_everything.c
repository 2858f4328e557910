/*
 * A daemon detaches, closes every descriptor and changes user. It is still recorded and patched, as is what it runs.
 *
 * record: -w counter -w optind
 * traps: 300
 * varies: count
 */
#include "expect.h"

#include <grp.h>

volatile int counter ICHNAEA_ISOLATE_GLOBAL;

int main(void)
{
    enum { NOBODY = 65534, STORES = 2000 };
    skip_unless(getuid() == 0, "changing user needs root");
    EXPECT_TOTAL(STORES, "write counter stack=main");
    EXPECT_SOME("access optind stack=...,*getopt_long*");
    ALLOW("access optind");
    if (daemon(0, 1) != 0)
        return 1;
    usleep(50000);
    CHECK(syscall(SYS_close_range, 0, ~0U, 0) == 0);
    CHECK(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    for (int i = 0; i < STORES; i++)
        counter = i;
    return execl("/bin/sleep", "sleep", "0", NULL);
}
