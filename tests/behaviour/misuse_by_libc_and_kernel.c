/*
 * Overruns and uses after free are seen in libc's routines and in system calls too.
 *
 * record: --misuse
 * compile: -fno-builtin -w
 * info: verified=false
 * history: none
 * varies: values count
 * glibc: musl's malloc unmaps or checks what this program misuses, so it crashes natively
 */
#include "misuse.h"

static OPAQUE void by_memset(char *block)
{
    memset(block, 'x', 70);
}

static OPAQUE void by_memcpy(char *block)
{
    static const char from[4000];
    memcpy(block, from, 3990);
}

static OPAQUE void by_strcpy(char *block)
{
    strcpy(block, "eighteen letters.."); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
}

static OPAQUE void by_string_instruction(void *block)
{
    size_t count = 24;
    __asm__ volatile("rep stosb" : "+D"(block), "+c"(count) : "a"(9) : "memory");
}

int main(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        by_memset(make(65));
        by_memcpy(make(3985));
        by_strcpy(make(18));
        by_string_instruction(make(20));
        EXPECT("write heap outside=true offset=20 size=4 new=0x09090909");

        /* The count is too large, but only what arrives is written. */
        char *buffer = make(12);
        CHECK(write(ends[1], "0123456789ab", 12) == 12 && read(ends[0], buffer, 100) == 12);
        CHECK(write(ends[1], "0123456789abcdef", 16) == 16 && read(ends[0], buffer, 100) == 16);
        EXPECT("write heap outside=true offset=12 size=4 new=text:cdef via=syscall:read");

        char *freed = used(make(100), 100);
        release(freed);
        CHECK(write(ends[1], freed + 40, 8) == 8 && read(ends[0], freed + 50, 8) == 8);
        EXPECT("read heap freed=true offset=40 size=8 via=syscall:write");
        EXPECT("write heap freed=true offset=50 size=8 via=syscall:read");
    }
    EXPECT_SOME("write heap outside=true covers=65+5 stack=...,by_memset");
    EXPECT_SOME("write heap outside=true covers=3985+5 stack=...,by_memcpy");
    EXPECT_SOME("write heap outside=true covers=18+1 stack=...,by_strcpy");
    return 0;
}
