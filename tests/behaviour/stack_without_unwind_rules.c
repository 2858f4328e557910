/*
 * Code with no unwind rules and a wild frame pointer ends the stack, and harms nothing.
 *
 * record: -w counter
 * varies: count
 */
#include "expect.h"

volatile int counter;

void bare(int value);
__asm__(".text\n.type bare, @function\nbare:\n"
        "push %rbp\nmov $0x10, %ebp\npush %rbp\nmov %edi, counter(%rip)\npop %rbp\npop %rbp\nret\n"
        ".size bare, . - bare\n");

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        bare(i);
        EXPECT("write counter new=%d stack=bare", i);
    }
    return 0;
}
