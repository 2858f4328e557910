/*
 * A gather's lanes may mix unguarded pages with one that other threads are using.
 *
 * record: --depth 1
 * needs: avx2
 * varies: count
 */
#include "company.h"

#include <immintrin.h>

/* These lie outside, inside, beside and across the objects at the page's edges. */
static const int offsets[8] = {-64, 8, PAGE + 64, 1024, -2, PAGE - 16, PAGE - 2, -PAGE};

__attribute__((target("avx2"))) int main(void)
{
    char *page = company_start_between_edges();
    const __m256i indices = _mm256_loadu_si256((const __m256i *)offsets);
    for (int i = 1; i <= ROUNDS; i++) {
        int stored[LENGTH(offsets)];
        for (size_t lane = 0; lane < LENGTH(offsets); lane++) {
            stored[lane] = (i * 8 + (int)lane) * 0x01010101;
            copy_aside(page + offsets[lane], &stored[lane], sizeof(int));
        }
        __m256i mask = _mm256_set1_epi32(-1);
        __m256i data = _mm256_setzero_si256();
        __asm__ volatile("vpgatherdd %1, (%2,%3,1), %0"
                         : "+&x"(data), "+&x"(mask)
                         : "r"(page), "x"(indices)
                         : "memory");
        CHECK(holds(&data, stored, sizeof stored) && _mm256_testz_si256(mask, mask));
        company_await();
    }
    company_stop();
    ALLOW("write stack=copy_aside");
    EXPECT_TOTAL(ROUNDS, "read head offset=0 size=2");
    EXPECT_TOTAL(ROUNDS, "read head offset=8 size=4");
    EXPECT_TOTAL(ROUNDS, "read tail offset=%d size=4", EDGE_SIZE - 16);
    EXPECT_TOTAL(ROUNDS, "read tail offset=%d size=2", EDGE_SIZE - 2);
    return 0;
}
