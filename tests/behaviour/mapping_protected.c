/*
 * An object stays guarded through every change of its page's protection, and the kernel still honours that.
 */
#include "expect.h"

int main(void)
{
    const int protections[] = {PROT_READ, PROT_EXEC, PROT_NONE, PROT_READ | PROT_EXEC,
                               PROT_READ | PROT_WRITE | PROT_EXEC};
    volatile int *page = map_pages(1);
    watch(page, sizeof *page, "object");
    for (int i = 0; i < ROUNDS; i++) {
        int protection = protections[i % LENGTH(protections)];
        CHECK(mprotect((void *)page, PAGE, protection) == 0);
        if (protection & PROT_READ) {
            CHECK(*page == i);
            EXPECT("read object value=%d", i);
        }
        if (!(protection & PROT_WRITE))
            CHECK(syscall(SYS_getcpu, page, NULL, NULL) == -1 && errno == EFAULT);
        CHECK(mprotect((void *)page, PAGE, PROT_READ | PROT_WRITE) == 0);
        *page = i + 1;
        EXPECT("write object new=%d", i + 1);
    }
    return 0;
}
