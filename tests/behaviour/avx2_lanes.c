/*
 * Masked moves and gathers touch their active lanes only, even where the others are unmapped.
 *
 * needs: avx2
 */
#include "expect.h"

#include <immintrin.h>

/* Some emulators touch the lanes that are masked off. */
__attribute__((target("avx2"))) static bool spares_masked_lanes(void)
{
    pid_t child = fork();
    if (child == 0) {
        __asm__ volatile("vpmaskmovd (%0), %1, %%ymm0" : : "r"(0L), "x"(_mm256_setzero_si256()) : "xmm0");
        _exit(0);
    }
    return wait_for(child) == 0;
}

__attribute__((target("avx2"))) int main(void)
{
    skip_unless(spares_masked_lanes(), "the processor faults on lanes that are masked off");
    char *pages = map_pages(2);
    int *table = (int *)(pages + PAGE) - 16;
    CHECK(mprotect(pages + PAGE, PAGE, PROT_NONE) == 0);
    watch(table, 16 * sizeof *table, "table");
    for (int i = 1; i <= ROUNDS; i++) {
        __m256i mask = _mm256_setr_epi32(-1, -1, 0, -1, 0, 0, 0, 0);
        __m256i data = _mm256_set1_epi32(i);
        __asm__ volatile("vpmaskmovd %2, %1, (%0)" : : "r"(table + 12), "x"(mask), "x"(data) : "memory");
        EXPECT("write table offset=48 size=8 new=0x%x%08x", i, i);
        EXPECT("write table offset=60 size=4 new=%d", i);
        __asm__ volatile("vpmaskmovd (%1), %2, %0" : "=x"(data) : "r"(table + 12), "x"(mask) : "memory");
        CHECK(_mm256_extract_epi32(data, 3) == i);
        EXPECT("read table offset=48 size=8");
        EXPECT("read table offset=60 size=4");
        __asm__ volatile("vpmaskmovd %2, %1, (%0)" : : "r"(table), "x"(_mm256_setzero_si256()), "x"(data) : "memory");

        __m256i indices = _mm256_setr_epi32(2, 12, 20, 15, 4, 5, 6, 7);
        __asm__ volatile("vpgatherdd %1, (%2,%3,4), %0"
                         : "+&x"(data), "+&x"(mask)
                         : "r"(table), "x"(indices)
                         : "memory");
        CHECK(_mm256_extract_epi32(data, 1) == i && _mm256_testz_si256(mask, mask));
        EXPECT("read table offset=8 size=4 value=0");
        EXPECT("read table offset=48 size=4 value=%d", i);
        EXPECT("read table offset=60 size=4 value=%d", i);

        __asm__ volatile("vpbroadcastw (%1), %0" : "=x"(data) : "r"(table + 12) : "memory");
        EXPECT("read table offset=48 size=2 value=%d", i);
        __asm__ volatile("maskmovdqu %2, %1"
                         :
                         : "D"(table + 4), "x"(_mm_set1_epi8(7)), "x"(_mm_set_epi32(0, 0, 0x8080, 0))
                         : "memory");
        EXPECT("write table offset=20 size=2 new=hex:0707");
    }
    return 0;
}
