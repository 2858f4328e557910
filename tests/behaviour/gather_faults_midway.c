/*
 * A gather that really faults after some lanes has each lane recorded once, before the fault or after it.
 *
 * record: -w table
 * needs: avx2
 * varies: order
 */
#include "expect.h"

#include <immintrin.h>

int table[4] PAGE_ALIGNED = {10, 11, 12, 13};
static int *far_page;

HANDLER(allow_reading)
{
    CHECK(info->si_addr == far_page && mprotect(far_page, PAGE, PROT_READ) == 0);
}

__attribute__((target("avx2"))) int main(void)
{
    far_page = map_pages(1);
    handle(SIGSEGV, allow_reading, 0);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(mprotect(far_page, PAGE, PROT_NONE) == 0);
        __m256i addresses = _mm256_setr_epi64x((long)&table[0], (long)&table[1], (long)far_page, (long)&table[3]);
        __m128i mask = _mm_set1_epi32(-1);
        __m128i data = _mm_setzero_si128();
        __asm__ volatile("vpgatherqd %1, (,%2,1), %0" : "+&x"(data), "+&x"(mask) : "x"(addresses) : "memory");
        CHECK(_mm_extract_epi32(data, 1) == 11 && _mm_extract_epi32(data, 3) == 13);
    }
    EXPECT_TOTAL(ROUNDS, "read table offset=0");
    EXPECT_TOTAL(ROUNDS, "read table offset=4");
    EXPECT_TOTAL(ROUNDS, "read table offset=12");
    return 0;
}
