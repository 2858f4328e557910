/*
 * The program's SIGSEGV handler gets its real faults only, with their own RIP, registers and address, also from a
 * site that is patched and from a read-only page that is guarded. When it returns, the access is made once.
 */
#include "expect.h"

static volatile struct {
    greg_t rip;
    greg_t rsi;
    void *address;
    int code;
    int count;
} seen;
static char *pages;

extern const char store_site[];

HANDLER(unprotect)
{
    seen.rip = REGISTER(context, RIP);
    seen.rsi = REGISTER(context, RSI);
    seen.address = info->si_addr;
    seen.code = info->si_code;
    seen.count++;
    CHECK(mprotect(pages, 2 * PAGE, PROT_READ | PROT_WRITE) == 0);
}

void add_at(void *place, long value);
__asm__(".text\nadd_at:\n.cfi_startproc\nstore_site: {disp32} add %rsi, 0(%rdi)\nret\n.cfi_endproc\n");

static void fault_at(char *page, int protection, long value)
{
    int before = seen.count;
    CHECK(mprotect(page, PAGE, protection) == 0);
    add_at(page, value);
    CHECK(seen.count == before + 1 && seen.rip == (greg_t)store_site && seen.rsi == value);
    CHECK(seen.address == page && seen.code == SEGV_ACCERR);
}

int main(void)
{
    pages = map_pages(2);
    watch(pages, 8, "object");
    handle(SIGSEGV, unprotect, 0);
    for (long i = 0; i < ROUNDS; i++) {
        add_at(pages, 1);
        EXPECT("update object old=%ld new=%ld", 111 * i, 111 * i + 1);
        fault_at(pages, PROT_READ, 10);
        EXPECT("update object new=%ld", 111 * i + 11);
        fault_at(pages, PROT_NONE, 100);
        EXPECT("update object new=%ld", 111 * i + 111);
        fault_at(pages + PAGE, PROT_READ, 1000);
    }
    CHECK(seen.count == 3 * ROUNDS);
    return 0;
}
