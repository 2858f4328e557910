/*
 * Thread-locals of the program and of libraries loaded later, and a thread-local pointer, in one thread.
 *
 * record: -w own -w library_local -w '*cursor'
 * load: locals static_locals
 * dynamic: a static glibc crashes on the thread-locals of a library that it loads
 * glibc: musl's dlclose unloads nothing
 */
#include "expect.h"

#include <dlfcn.h>

__thread volatile long own;
__thread volatile char *volatile cursor;

int main(int argc, char **argv)
{
    own = 5;
    EXPECT("write own old=0 new=5 address=%p", (void *)&own);
    /* `malloc` would give the text of the line above, whose address differs from run to run. */
    cursor = calloc(1, 40);
    cursor[39] = 1;
    EXPECT("write *cursor offset=39 old=0 new=1");

    for (int i = 0; i < 2 * (argc - 1); i++) {
        void *library = dlopen(argv[1 + i / 2], RTLD_NOW);
        CHECK(library != NULL);
        volatile int *(*set)(int) = (volatile int *(*)(int))dlsym(library, "library_local_set");
        for (int round = 0, old = 3; round < ROUNDS; old = round++) {
            volatile int *address = set(round);
            EXPECT("write library_local old=%d new=%d address=%p", old, round, (void *)address);
        }
        CHECK(dlclose(library) == 0);
    }
    ALLOW("write library_local stack=...,dlopen*");
    EXPECT_TOTAL(4, "watch library_local");
    EXPECT_TOTAL(4, "unwatch library_local");
    return 0;
}
