/*
 * An access leaves the red zone, the direction and carry flags and errno as they were.
 *
 * record: -w counter
 * compile: -mno-red-zone
 */
#include "expect.h"

volatile long counter;

int main(void)
{
    for (long i = 1; i <= ROUNDS; i++) {
        long sum = 0;
        long flags = 0;
        errno = EDOM;
        __asm__ volatile(".irp at, 8, 16, 64, 120, 128\nmov %3, -\\at(%%rsp)\n.endr\n"
                         "std\nstc\nmov %3, %2\nadc $0, %0\n"
                         ".irp at, 8, 16, 64, 120, 128\nadd -\\at(%%rsp), %0\n.endr\n"
                         "pushf\npop %1\ncld"
                         : "+&r"(sum), "=&r"(flags), "=m"(counter)
                         : "r"(i)
                         : "cc");
        CHECK(sum == 5 * i + 1 && (flags & 0x400) && errno == EDOM);
        EXPECT("write counter new=%ld", i);
    }
    return 0;
}
