/*
 * Sites of two to four bytes are patched, whatever follows: a return, another site, or a jump's target.
 *
 * record: -w counter
 * traps: 400
 */
#include "expect.h"

volatile int counter[2] ICHNAEA_ISOLATE_GLOBAL;

void before_return(volatile int *place, int value);
void back_to_back(volatile int *place, int value);
int next_function(void);
int before_target(volatile int *place, int value);
void in_tight_loop(volatile int *place, int count);
int before_call(volatile int *place, int (*callee)(void));

#define FUNCTION(name, body)                                                                                           \
#name ":\n.cfi_startproc\n" body "\n.cfi_endproc\n.type " #name ", @function\n.size " #name ", . - " #name "\n"

__asm__(".text\n" FUNCTION(before_return, "mov %esi, (%rdi)\nret") FUNCTION(next_function, "push $42\npop %rax\nret")
            FUNCTION(back_to_back, "mov %esi, (%rdi)\nmov %esi, 4(%rdi)\nmov (%rdi), %eax\naddl $1, 4(%rdi)\nret")
                FUNCTION(before_target, "mov %esi, %eax\ntest $1, %al\njnz 1f\nmov %esi, (%rdi)\n1: inc %eax\nret")
                    FUNCTION(in_tight_loop, "jmp 2f\n1: mov %esi, (%rdi)\n2: dec %esi\njns 1b\nret")
                        FUNCTION(before_call,
                                 "push %rbx\n.cfi_adjust_cfa_offset 8\nmov (%rdi), %ebx\ncall *%rsi\npop %rbx\nret"));

int main(void)
{
    enum { CALLS = 300 };
    for (int i = 0; i < CALLS; i++) {
        before_return(counter, i);
        CHECK(next_function() == 42);
        back_to_back(counter, i);
        CHECK(before_target(counter, i) == i + 1);
        in_tight_loop(counter, 3);
        CHECK(before_call(counter, next_function) == 42);
    }
    EXPECT_TOTAL(CALLS, "write counter stack=before_return,main");
    EXPECT_TOTAL(2 * CALLS, "write counter stack=back_to_back,main");
    EXPECT_TOTAL(CALLS, "read counter offset=0 stack=back_to_back,main");
    EXPECT_TOTAL(CALLS, "update counter offset=4 stack=back_to_back,main");
    EXPECT_TOTAL(CALLS / 2, "write counter stack=before_target,main");
    EXPECT_TOTAL(3 * CALLS, "write counter stack=in_tight_loop,main");
    EXPECT_TOTAL(CALLS, "read counter value=0 stack=before_call,main");
    return 0;
}
