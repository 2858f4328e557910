/*
 * A block of 1 GiB is watched from end to end, and none of it is touched to do so.
 *
 * record: --alloc site
 * info: verified=false
 */
#include "expect.h"

static const size_t size = (size_t)1 << 30;

static NOINLINE volatile char *site(void)
{
    return calloc(1, size);
}

/* getrusage would also count what the process had before its exec. */
static size_t peak_resident_bytes(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    do
        CHECK(status != NULL && fgets(line, sizeof line, status) != NULL);
    while (strncmp(line, "VmHWM:", strlen("VmHWM:")) != 0);
    fclose(status);
    return strtoul(line + strlen("VmHWM:"), NULL, 10) * 1024;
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
    CHECK(peak_resident_bytes() < size / 8);
    return 0;
}
