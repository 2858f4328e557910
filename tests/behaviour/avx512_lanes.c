/*
 * Masks, scatters, embedded broadcasts, compress and expand touch their active lanes only.
 *
 * record: -w table
 * needs: avx512f avx512bw
 */
#include "expect.h"

#include <immintrin.h>

int table[64];

__attribute__((target("avx512f,avx512bw"))) int main(void)
{
    for (int i = 1; i <= ROUNDS; i++) {
        __m512i data = _mm512_set1_epi32(i);
        __asm__ volatile("vmovdqu8 %1, (%0)%{%2%}" : : "r"(table), "v"(data), "Yk"(0xf00000000000000cULL) : "memory");
        EXPECT("write table offset=2 size=2 new=0");
        EXPECT("write table offset=60 size=4 new=%d", i);
        __asm__ volatile("vpaddd (%1)%{1to16%}, %0, %0" : "+v"(data) : "r"(table + 15) : "memory");
        EXPECT("read table offset=60 size=4 value=%d", i);

        __asm__ volatile("vpcompressd %1, (%0)%{%2%}"
                         :
                         : "r"(table + 32), "v"(data), "Yk"((__mmask16)0x8101)
                         : "memory");
        EXPECT("write table offset=128 size=12");
        __asm__ volatile("vpexpandd (%1), %0%{%2%}" : "+v"(data) : "r"(table + 32), "Yk"((__mmask16)0x0440) : "memory");
        EXPECT("read table offset=128 size=8");

        __m512i indices = _mm512_setr_epi32(40, 1, 2, 50, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 60);
        __mmask16 mask = 0x8009;
        __asm__ volatile("vpscatterdd %2, (%1,%3,4)%{%0%}"
                         : "+Yk"(mask)
                         : "r"(table), "v"(data), "v"(indices)
                         : "memory");
        CHECK(mask == 0);
        for (int lane = 0; lane < 3; lane++)
            EXPECT("write table offset=%d size=4 new=%d", 160 + 40 * lane, 2 * i);
    }
    return 0;
}
