/*
 * A program's own protection key keeps its rights and its faults.
 *
 * record: -w counter
 * needs: ospke
 */
#include "expect.h"

#include <setjmp.h>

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

int main(void)
{
    volatile int *page = map_pages(1);
    key = pkey_alloc(0, 0);
    CHECK(key > 0 && pkey_mprotect((void *)page, PAGE, PROT_READ | PROT_WRITE, key) == 0);
    handle(SIGSEGV, leave, 0);
    for (int i = 1; i <= ROUNDS; i++) {
        int rights = i % 2 ? PKEY_DISABLE_WRITE : 0;
        CHECK(pkey_set(key, rights) == 0 && can_write(&counter) && getppid() > 0 && pkey_get(key) == rights);
        EXPECT("write counter");
        CHECK(can_write(page) == !rights);
    }
    return 0;
}
