/*
 * Code that the program makes writable has its own bytes, and the verdict says that calls may be missing meanwhile.
 *
 * record: --call answer
 * reason: made its code .* writable
 * varies: values
 */
#include "expect.h"

int answer(void);

__asm__(".text\n.balign 4096\n.globl answer\n.type answer, @function\n"
        "answer: mov $1, %eax; ret\n.size answer, . - answer\n.balign 4096");

int main(void)
{
    volatile uint8_t *code = (volatile uint8_t *)(uintptr_t)answer;
    for (int value = 1; value < 4; value++) {
        for (int i = 0; i < ROUNDS; i++) {
            CHECK(answer() == value);
            EXPECT("call name=answer");
            EXPECT("return name=answer result=%d", value);
        }
        CHECK(mprotect((void *)code, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
        CHECK(code[0] == 0xb8 && code[1] == value);
        code[1]++;
        CHECK(mprotect((void *)code, PAGE, PROT_READ | PROT_EXEC) == 0);
    }
    return 0;
}
