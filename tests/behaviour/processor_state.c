/*
 * fxsave and xsave write the program's own vector state, and the restores read it back.
 *
 * record: -w legacy -w extended
 * needs: xsave avx
 * varies: values
 */
#include "expect.h"

char legacy[512] __attribute__((aligned(16)));
char extended[4096] __attribute__((aligned(64)));

int main(void)
{
    for (long i = 1; i <= ROUNDS; i++) {
        long restored = 0;
        __asm__ volatile("movq %2, %%xmm3\nfxsave64 %1\npxor %%xmm3, %%xmm3\nfxrstor64 %1\nmovq %%xmm3, %0"
                         : "=r"(restored), "+m"(legacy)
                         : "r"(i)
                         : "xmm3");
        CHECK(restored == i);
        __asm__ volatile("vmovq %2, %%xmm3\nvinsertf128 $1, %%xmm3, %%ymm3, %%ymm3\nxsave64 %1\nvzeroall\n"
                         "xrstor64 %1\nvextractf128 $1, %%ymm3, %%xmm3\nvmovq %%xmm3, %0\nvzeroupper"
                         : "=r"(restored), "+m"(extended)
                         : "r"(i), "a"(7), "d"(0)
                         : "xmm3");
        CHECK(restored == i);
    }
    EXPECT_TOTAL(ROUNDS, "write legacy offset=0");
    EXPECT_TOTAL(ROUNDS, "read legacy offset=0");
    EXPECT_SOME("write|update extended covers=0+832");
    EXPECT_SOME("read extended covers=0+832");
    return 0;
}
