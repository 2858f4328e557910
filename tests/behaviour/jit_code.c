/*
 * Generated code is recorded, is never modified, and may be rewritten in place.
 *
 * record: -w counter --depth 1
 * varies: count
 */
#include "expect.h"

long counter;

extern const char store_code[], add_code[], end_of_code[];
__asm__(".section .rodata\nstore_code: {disp32} mov %rsi, 0(%rdi)\nret\nadd_code: {disp32} add %esi, 4(%rdi)\nret\n"
        "end_of_code:\n.text\n");

static void run_copy(char *page, const char *code, size_t size, int protection)
{
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE | (protection & PROT_WRITE ? PROT_EXEC : 0)) == 0);
    memcpy(page, code, size);
    if (!(protection & PROT_WRITE))
        CHECK(mprotect(page, PAGE, protection) == 0);
    for (long i = 0; i < ROUNDS; i++)
        ((void (*)(long *, long))page)(&counter, i);
    CHECK(memcmp(page, code, size) == 0);
}

int main(void)
{
    char *page = map_pages(1);
    for (int writable = 0; writable <= PROT_WRITE; writable += PROT_WRITE) {
        run_copy(page, store_code, add_code - store_code, PROT_READ | PROT_EXEC | writable);
        EXPECT_TOTAL(2 * ROUNDS, "write counter offset=0 size=8");
        run_copy(page, add_code, end_of_code - add_code, PROT_READ | PROT_EXEC | writable);
        EXPECT_TOTAL(2 * ROUNDS, "update counter offset=4 size=4");
    }
    return 0;
}
