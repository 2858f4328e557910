/*
 * A system call keeps the flags, the vector registers and all others but rax, rcx and r11, patched or not.
 *
 * record: -w idle
 */
#include "expect.h"

int idle;

int main(void)
{
    for (long i = 0; i < 100; i++) {
        register long r8 __asm__("r8") = 8;
        register long r9 __asm__("r9") = 9;
        register long r10 __asm__("r10") = 10;
        long result = SYS_getppid;
        long rdi = 1;
        long rsi = 2;
        long rdx = 3;
        long next = 0;
        long returned_to = 0;
        double vector = (double)i;
        bool carry = false;
        __asm__ volatile("stc\nsyscall\n1: lea 1b(%%rip), %[next]"
                         : "+a"(result), "+D"(rdi), "+S"(rsi), "+d"(rdx), "+r"(r8), "+r"(r9), "+r"(r10), "+x"(vector),
                           "=c"(returned_to), [next] "=r"(next), "=@ccc"(carry)
                         :
                         : "r11", "memory");
        CHECK(r8 == 8 && r9 == 9 && r10 == 10 && rdi == 1 && rsi == 2 && rdx == 3 && result == getppid());
        CHECK(carry && vector == (double)i && returned_to == next);
    }
    EXPECT_TOTAL(0, "access idle");
    return 0;
}
