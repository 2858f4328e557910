/*
 * A repeated string instruction is one range, forwards or backwards, and stops where the data says.
 *
 * record: -w buffer
 */
#include "expect.h"

char buffer[256];

static NOINLINE void fill(size_t offset, size_t count, int byte)
{
    void *to = buffer + offset;
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(byte) : "memory");
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        fill(0, 256, 'a');
        EXPECT("write buffer offset=0 size=256");
        fill(10, 0, 'z');
        fill(10, 3, 'b');
        EXPECT("write buffer offset=10 size=3 old=text:aaa new=text:bbb");

        const char *from = &"0123456789abcdef"[12];
        char *to = buffer + 112;
        size_t count = 4;
        __asm__ volatile("std\nrep movsl\ncld" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
        CHECK(to == buffer + 96 && count == 0);
        EXPECT("write buffer offset=100 size=16 new=text:0123456789abcdef");

        to = buffer;
        count = 256;
        __asm__ volatile("repne scasb" : "+D"(to), "+c"(count) : "a"('b') : "memory", "cc");
        CHECK(count == 245);
        EXPECT("read buffer offset=0 size=11");

        from = buffer + 100;
        const char *other = "0123x";
        count = 5;
        __asm__ volatile("repe cmpsb" : "+S"(from), "+D"(other), "+c"(count) : : "memory", "cc");
        EXPECT("read buffer offset=100 size=5 value=text:01234");

        from = buffer + 100;
        to = buffer + 200;
        count = 2;
        __asm__ volatile("rep movsq" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
        EXPECT("read buffer offset=100 size=16");
        EXPECT("write buffer offset=200 size=16 new=text:0123456789abcdef");
    }
    return 0;
}
