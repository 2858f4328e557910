/*
 * An object below the break stays guarded as the break moves, and one that the break drops past ends.
 *
 * glibc: musl's sbrk does not move the break
 */
#include "expect.h"

int main(void)
{
    for (int i = 1; i <= ROUNDS; i++)
        EXPECT("write %s new=%d", i % 2 ? "dropped" : "kept", i);
    char *start = sbrk(4 * PAGE);
    volatile int *kept = (int *)(((uintptr_t)start + PAGE) & -(uintptr_t)PAGE);
    volatile int *dropped = kept + 2 * PAGE / sizeof(int);
    watch(kept, sizeof *kept, "kept");
    for (int i = 1; i <= ROUNDS; i += 2) {
        watch(dropped, sizeof *dropped, "dropped");
        *dropped = i;
        CHECK(brk((char *)kept + 64) == 0 && brk(start + 4 * PAGE) == 0 && *dropped == 0);
        *kept = i + 1;
    }
    return 0;
}
