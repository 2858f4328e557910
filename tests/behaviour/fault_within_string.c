/*
 * A real fault halfway through a string instruction shows the progress made, and the rest follows the handler.
 */
#include "expect.h"

static char *pages;
static volatile greg_t left;

HANDLER(unprotect)
{
    left = REGISTER(context, RCX);
    CHECK(info->si_addr == pages + PAGE && REGISTER(context, RDI) + left == (greg_t)pages + PAGE + 8);
    CHECK(mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
}

int main(void)
{
    pages = map_pages(2);
    watch(pages + PAGE - 8, 8, "before");
    watch(pages + PAGE, 8, "after");
    handle(SIGSEGV, unprotect, 0);
    for (int i = 1; i <= ROUNDS; i++) {
        void *to = pages + PAGE - 8;
        size_t count = 16;
        left = 0;
        CHECK(mprotect(pages + PAGE, PAGE, PROT_READ) == 0);
        __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(i) : "memory");
        CHECK(left >= 8);
        EXPECT("write before size=8 new=%ld", i * 0x0101010101010101L);
        EXPECT("write after size=8 new=%ld", i * 0x0101010101010101L);
    }
    return 0;
}
