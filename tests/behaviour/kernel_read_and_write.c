/*
 * read and write on an object succeed, through libc or inline, and cover only the bytes transferred.
 *
 * record: -w buffer
 */
#include "expect.h"

char buffer[64];

static NOINLINE long inline_read(int descriptor, void *to, size_t size)
{
    long result = SYS_read;
    __asm__ volatile("syscall" : "+a"(result) : "D"(descriptor), "S"(to), "d"(size) : "rcx", "r11", "memory");
    return result;
}

int main(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(write(ends[1], "hello", 5) == 5 && read(ends[0], buffer + 8, 40) == 5);
        EXPECT("write buffer offset=8 size=5 new=text:hello via=syscall:read stack=*read,...,main");
        CHECK(write(ends[1], buffer + 9, 3) == 3);
        EXPECT("read buffer offset=9 size=3 value=text:ell via=syscall:write");
        CHECK(inline_read(ends[0], buffer + 8, 40) == 3);
        EXPECT("write buffer offset=8 size=3 old=text:hel new=text:ell via=syscall:read stack=inline_read,main");
        CHECK(inline_read(-1, buffer, 40) == -EBADF && write(-1, buffer, 8) == -1);
    }
    return 0;
}
