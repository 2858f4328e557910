/*
 * A program's own protection key keeps its rights and its faults.
 *
 * record: -w counter
 * needs: ospke
 */
#include "expect.h"

#include <setjmp.h>

enum { KEY_BITS = 2, KEY_MASK = 3, DENY_WRITE = 2 };

volatile int counter;
static sigjmp_buf escape;
static int key;

HANDLER(leave)
{
    CHECK(info->si_code == SEGV_PKUERR && (int)info->si_pkey == key);
    siglongjmp(escape, 1);
}

static bool can_write(volatile int *place)
{
    if (sigsetjmp(escape, 1))
        return false;
    *place = 1;
    return true;
}

/* musl has no functions for keys. */
static unsigned all_rights(void)
{
    unsigned rights = 0;
    __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
    return rights;
}

static void set_rights(unsigned rights)
{
    const unsigned others = all_rights() & ~((unsigned)KEY_MASK << KEY_BITS * key);
    __asm__ volatile("wrpkru" : : "a"(others | rights << KEY_BITS * key), "c"(0), "d"(0) : "memory");
}

int main(void)
{
    volatile int *page = map_pages(1);
    key = (int)syscall(SYS_pkey_alloc, 0, 0);
    CHECK(key > 0 && syscall(SYS_pkey_mprotect, page, PAGE, PROT_READ | PROT_WRITE, key) == 0);
    handle(SIGSEGV, leave, 0);
    for (int i = 1; i <= ROUNDS; i++) {
        const unsigned rights = i % 2 ? DENY_WRITE : 0;
        set_rights(rights);
        CHECK(can_write(&counter) && getppid() > 0 && (all_rights() >> KEY_BITS * key & KEY_MASK) == rights);
        EXPECT("write counter");
        CHECK(can_write(page) == !rights);
    }
    return 0;
}
