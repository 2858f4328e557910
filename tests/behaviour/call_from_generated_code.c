/*
 * Generated code is never changed, so a return into it is missed, and the verdict says so.
 *
 * record: --call twice
 * reason: returns were missed
 */
#include "expect.h"

int twice(int value);

OPAQUE int twice(int value)
{
    return 2 * value;
}

extern const char template_start[], template_end[];
__asm__(".pushsection .rodata\ntemplate_start: push %rbx; call *%rsi; pop %rbx; ret\ntemplate_end:\n.popsection");

int main(void)
{
    const size_t size = (uintptr_t)template_end - (uintptr_t)template_start;
    void *code = memcpy(map_pages(1), template_start, size);
    CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(((int (*)(int, int (*)(int)))code)(i, twice) == 2 * i);
        EXPECT("call name=twice args=?%d?", i);
        EXPECT("return name=twice unwound=true");
    }
    /* This call is made above the last one's frame, and so shows that it has ended. */
    CHECK(syscall(SYS_getpid) > 0);
    CHECK(memcmp(code, template_start, size) == 0);
    return 0;
}
