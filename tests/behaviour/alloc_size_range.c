/*
 * --alloc-size chooses among a line's blocks.
 *
 * record: --alloc alloc_size_range.c:12 --alloc-size 20:30
 * varies: values
 */
#include "expect.h"

int main(void)
{
    for (int size = 18; size < 33; size++) {
        volatile char *block = malloc(size);
        volatile char *other = malloc(size);
        block[0] = (char)size;
        other[0] = 0;
        if (size >= 20 && size <= 30) {
            EXPECT("watch alloc_size_range.c:12 size=%d line=12", size);
            EXPECT("write alloc_size_range.c:12 new=%d", size);
        }
        free((void *)block);
        free((void *)other);
    }
    return 0;
}
