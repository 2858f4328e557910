/*
 * A block of 1 GiB is watched from end to end, and none of it is touched to do so.
 *
 * record: --alloc site
 * info: verified=false
 */
#include "expect.h"

#include <sys/resource.h>

static const size_t size = (size_t)1 << 30;

static NOINLINE volatile char *site(void)
{
    return calloc(1, size);
}

int main(void)
{
    for (int round = 0; round < 2; round++) {
        volatile char *block = site();
        skip_unless(block != NULL, "no room for 1 GiB");
        for (size_t offset = 0; offset < size; offset += (size - 1) / 3) {
            block[offset] = 1;
            EXPECT("write site offset=%zu old=0 new=1", offset);
        }
        free((void *)block);
    }
    /* The trace's snapshots count too. */
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0 && (size_t)usage.ru_maxrss * 1024 < size / 8);
    return 0;
}
