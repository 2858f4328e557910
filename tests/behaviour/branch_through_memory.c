/*
 * call, jmp, push and pop take their operand from a watched object.
 *
 * record: -w target -w slot
 * compile: -mno-red-zone
 * varies: values
 */
#include "expect.h"

static NOINLINE void *return_address(void)
{
    return __builtin_return_address(0);
}

void *(*target)(void) = return_address;
long slot = 5;

void *jump_to_target(void);
__asm__(".text\n.type jump_to_target, @function\njump_to_target:\n.cfi_startproc\njmp *target(%rip)\n.cfi_endproc\n"
        ".size jump_to_target, . - jump_to_target\n");

int main(void)
{
    for (long i = 5; i < 5 + ROUNDS; i++) {
        void *found = NULL;
        void *wanted = NULL;
        __asm__ volatile("call *%2\n1: lea 1b(%%rip), %1" : "=a"(found), "=r"(wanted) : "m"(target) : "memory");
        CHECK(found == wanted);
        EXPECT("read target value=%p stack=main", (void *)return_address);
        CHECK(jump_to_target() != NULL);
        EXPECT("read target stack=jump_to_target,main");

        __asm__ volatile("pushq %0\nincq (%%rsp)\npopq %0" : "+m"(slot) : : "cc");
        EXPECT("read slot value=%ld", i);
        EXPECT("write slot old=%ld new=%ld", i, i + 1);
    }
    return 0;
}
