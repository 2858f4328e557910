/*
 * x87 and SSE accesses have their true widths, and leave the unit's state alone.
 *
 * record: -w extended -w vector
 */
#include "expect.h"

#include <emmintrin.h>

volatile long double extended = 1;
volatile __m128d vector;

int main(void)
{
    for (int i = 1; i <= ROUNDS; i++) {
        extended = extended * 2;
        EXPECT("read extended size=10 value=0x%x8000000000000000", 0x3fff + i - 1);
        EXPECT("write extended size=10 new=0x%x8000000000000000", 0x3fff + i);
        vector = _mm_set_pd(2, 1);
        EXPECT("write vector size=16 new=0x40000000000000003ff0000000000000");
        double sum = 0.5;
        __asm__ volatile("addsd 8+%1, %0" : "+x"(sum) : "m"(vector));
        CHECK(sum == 2.5);
        EXPECT("read vector offset=8 size=8");
    }
    return 0;
}
