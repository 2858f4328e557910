/*
 * A service that may not write to its code in any way is still recorded, and its patches still come out.
 *
 * record: -w counter
 * reason: GS register
 */
#include "expect.h"

#include <asm/prctl.h>
#include <sys/prctl.h>

enum { SET_MDWE = 65, NOBODY = 65534 };

volatile int counter;

OPAQUE static void count_up(void)
{
    for (int i = 1; i <= ROUNDS; i++)
        counter = i;
}

int main(void)
{
    count_up();
    skip_unless(prctl(SET_MDWE, 1, 0, 0, 0) == 0, "the kernel lacks PR_SET_MDWE");
    /* Either way, /proc/self/mem is now root's alone. */
    CHECK((geteuid() != 0 || setuid(NOBODY) == 0) && prctl(PR_SET_DUMPABLE, 0) == 0);
    for (int i = 1; i <= ROUNDS; i++)
        counter = -i;
    count_up();
    EXPECT_TOTAL(3 * ROUNDS, "write counter");

    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, 0) == 0);
    count_up();
    return 0;
}
