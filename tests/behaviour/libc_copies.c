/*
 * However libc splits a copy or a fill, the events cover exactly the bytes asked for.
 *
 * record: -w filled -w copied -w source
 * compile: -fno-builtin
 */
#include "expect.h"

char filled[20000];
char copied[20000];
char source[20000];

int main(void)
{
    static char outside[20000];
    for (size_t size = 1; size <= 10000; size = size * 3 + 1) {
        memset(filled + 3, (int)size, size);
        memcpy(copied + 5, outside, size);
        memcpy(outside, source + 7, size);
    }
    EXPECT_SOME("write filled covers=3+9841 stack=...,main");
    EXPECT_SOME("write copied covers=5+9841");
    EXPECT_SOME("read source covers=7+9841");
    return 0;
}
