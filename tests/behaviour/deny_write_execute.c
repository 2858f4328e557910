/*
 * Under MemoryDenyWriteExecute, accesses and calls are recorded, and hot sites are still patched.
 *
 * record: -w counter --call bump
 * varies: order
 * traps: 60
 */
#include "expect.h"

#include <sys/prctl.h>

enum { SET_MDWE = 65, BUSY = 300 };

volatile int counter ICHNAEA_ISOLATE_GLOBAL;

OPAQUE void bump(int value);
void bump(int value)
{
    counter = value;
}

int main(int count, char **arguments)
{
    if (count == 1) {
        skip_unless(prctl(SET_MDWE, 1, 0, 0, 0) == 0, "the kernel lacks PR_SET_MDWE");
        execv(arguments[0], (char *[]){arguments[0], "restricted", NULL});
    }
    pid_t child = fork();
    for (int i = 1; i <= BUSY; i++)
        bump(i);
    if (child == 0)
        _exit(0);
    CHECK(wait_for(child) == 0);
    CHECK(mmap(NULL, PAGE, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    EXPECT_TOTAL(2 * BUSY, "write counter stack=bump,main");
    EXPECT_TOTAL(2 * BUSY, "call");
    EXPECT_TOTAL(2 * BUSY, "return");
    return 0;
}
