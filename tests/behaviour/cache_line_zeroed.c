/*
 * clzero names no memory operand, and writes the whole cache line that rax points into.
 *
 * record: -w lines
 * needs: clzero
 */
#include "expect.h"

volatile char lines[128] __attribute__((aligned(64)));

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        lines[64] = 1;
        EXPECT("write lines offset=64 size=1");
        __asm__ volatile("clzero\nmfence" : : "a"(lines + 100) : "memory");
        EXPECT("write lines offset=64 size=64 old=1 new=0");
    }
    return 0;
}
