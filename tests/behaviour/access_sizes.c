/*
 * Each read and write has its offset, size, bytes, place in the source, process and thread.
 *
 * record: -w record
 * varies: values
 */
#include "expect.h"

volatile struct {
    uint8_t byte;
    uint16_t half;
    uint32_t word;
    uint64_t wide;
} record;

int main(void)
{
    for (int i = 1; i <= ROUNDS; i++) {
        record.byte = i;
        EXPECT("write record offset=0 size=1 old=%d new=%d line=%d file=*access_sizes.c", i - 1, i, __LINE__ - 1);
        record.half = i * 0x101;
        EXPECT("write record offset=2 size=2 new=%d via=cpu stack=main module=access_sizes", i * 0x101);
        record.word = -i;
        EXPECT("write record offset=4 size=4 old=%d new=%d pid=%d tid=%d", 1 - i, -i, getpid(), gettid());
        record.wide = (uint64_t)i << 56;
        EXPECT("write record offset=8 size=8 new=hex:00000000000000%02x address=%p", i, (void *)&record.wide);
        CHECK(record.half == i * 0x101);
        EXPECT("read record offset=2 size=2 value=%d", i * 0x101);
    }
    return 0;
}
