/*
 * jemalloc's own functions take a moved block as they take any other.
 *
 * record: --alloc site
 */
#include "../expect.h"

#include <dlfcn.h>

enum { ALIGN_256 = 8, ZERO = 0x40 };

static void *(*mallocx)(size_t, int);

static NOINLINE volatile char *site(void)
{
    return mallocx(100, ALIGN_256 | ZERO);
}

int main(void)
{
    mallocx = (void *(*)(size_t, int))dlsym(RTLD_DEFAULT, "mallocx");
    void *(*rallocx)(volatile void *, size_t, int) = dlsym(RTLD_DEFAULT, "rallocx");
    size_t (*xallocx)(volatile void *, size_t, size_t, int) = dlsym(RTLD_DEFAULT, "xallocx");
    size_t (*sallocx)(volatile void *, int) = dlsym(RTLD_DEFAULT, "sallocx");
    void (*sdallocx)(volatile void *, size_t, int) = dlsym(RTLD_DEFAULT, "sdallocx");
    CHECK(mallocx != NULL);

    volatile char *block = site();
    CHECK((uintptr_t)block % 256 == 0 && sallocx(block, 0) >= 100 && xallocx(block, 1 << 20, 0, 0) < 1 << 20);
    block[99] = 1;
    block = rallocx(block, 1000, ALIGN_256 | ZERO);
    CHECK((uintptr_t)block % 256 == 0 && block[99] == 1);
    CHECK(block[999] == 0);
    sdallocx(block, 1000, ALIGN_256);
    block[500] = 2;
    EXPECT("write site offset=99 old=0");
    EXPECT("read site offset=99 value=1");
    EXPECT("read site offset=999 value=0");
    EXPECT("write site offset=500 freed=true");
    return 0;
}
