/*
 * Stacks are right at -O2: through inlined functions, variable and realigned frames, and libc. Two callers with equal
 * frames are told apart.
 *
 * record: -w counter
 * compile: -fomit-frame-pointer
 */
#include "expect.h"

volatile int counter;

static inline __attribute__((always_inline)) void inlined(int value)
{
    counter = value;
}
static NOINLINE void leaf(int value)
{
    inlined(value);
}
static NOINLINE void left(int value)
{
    leaf(value + 1);
}
static NOINLINE void right(int value)
{
    leaf(value + 2);
}

static NOINLINE void variable_frame(int size)
{
    char room[size];
    __asm__ volatile("" : : "r"(room) : "memory");
    (size % 2 ? left : right)(size);
}

static NOINLINE void realigned_frame(int size)
{
    char aligned[64] __attribute__((aligned(256)));
    char room[size];
    __asm__ volatile("" : : "r"(aligned), "r"(room) : "memory");
    variable_frame(size);
}

static int compare(const void *a, const void *b)
{
    leaf(0);
    return *(const int *)a - *(const int *)b;
}

int main(void)
{
    for (int i = 1; i <= 2 * ROUNDS; i++) {
        const char *side = i % 2 ? "left" : "right";
        (i % 2 ? left : right)(i);
        EXPECT("write counter stack=inlined,leaf,%s,main,...,_start", side);
        realigned_frame(i * 101);
        EXPECT("write counter stack=inlined,leaf,%s,variable_frame,realigned_frame,main", side);
        int pair[2] = {2, 1};
        qsort(pair, 2, sizeof(int), compare);
        EXPECT("write counter stack=inlined,leaf,compare,...,main");
    }
    return 0;
}
