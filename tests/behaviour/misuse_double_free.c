/*
 * A second free is recorded, and then ends the program as it does natively.
 *
 * record: --misuse
 * compile: -fno-builtin -w
 * info: verified=false
 * history: none
 * status: 134
 * summary: (?s)double free: heap#.* freed by release .*SIGABRT
 * glibc: musl ends a double free by SIGSEGV
 */
#include "misuse.h"

int main(void)
{
    char *block = make(40);
    release(block);
    EXPECT("watch heap stack=make,main");
    EXPECT("unwatch heap cause=free stack=release,main");
    EXPECT("unwatch heap cause=double?free stack=main");
    free(block); /* NOLINT(clang-analyzer-unix.Malloc): the bug under test */
    return 0;
}
