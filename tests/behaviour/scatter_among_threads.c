/*
 * A scatter's lanes may mix unguarded pages with one that other threads are using.
 *
 * record: --depth 1
 * needs: avx512f
 * varies: count
 */
#include "company.h"

#include <immintrin.h>

enum { ACTIVE = 8 };

/* These lie outside, inside, beside and across the objects at the page's edges. The masked lanes all hit an object. */
static const int offsets[16] = {-64, 8, PAGE + 64, 1024, -2, PAGE - 16, PAGE - 2, -PAGE};

__attribute__((target("avx512f"))) int main(void)
{
    char *page = company_start_between_edges();
    const __m512i indices = _mm512_loadu_si512(offsets);
    for (int i = 1; i <= ROUNDS; i++) {
        int stored[LENGTH(offsets)];
        for (size_t lane = 0; lane < LENGTH(offsets); lane++)
            stored[lane] = (i * 8 + (int)lane) * 0x01010101;
        _mm512_mask_i32scatter_epi32(page, (1 << ACTIVE) - 1, indices, _mm512_loadu_si512(stored), 1);
        for (size_t lane = 0; lane < ACTIVE; lane++)
            CHECK(holds(page + offsets[lane], &stored[lane], sizeof(int)));
        company_await();
    }
    company_stop();
    ALLOW("read stack=copy_aside");
    EXPECT_TOTAL(ROUNDS, "write head offset=0 size=2");
    EXPECT_TOTAL(ROUNDS, "write head offset=8 size=4");
    EXPECT_TOTAL(ROUNDS, "write tail offset=%d size=4", EDGE_SIZE - 16);
    EXPECT_TOTAL(ROUNDS, "write tail offset=%d size=2", EDGE_SIZE - 2);
    return 0;
}
