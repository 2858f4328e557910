/*
 * The children of a fork server do not each pay to find the same sites again.
 *
 * record: -w counter --depth 1
 * traps: 600
 */
#include "expect.h"

enum { CHILDREN = 100, SITES = 20 };

volatile int counter ICHNAEA_ISOLATE_GLOBAL;

int main(void)
{
    for (int i = 0; i < CHILDREN; i++) {
        pid_t child = fork();
        if (child == 0) {
            __asm__ volatile(".rept %c1\nmovl $1, %0\n.endr" : "=m"(counter) : "i"(SITES));
            _exit(0);
        }
        CHECK(wait_for(child) == 0);
    }
    EXPECT_TOTAL(CHILDREN * SITES, "write counter new=1");
    return 0;
}
