/*
 * Misuse is found, and the allocator's own work is not, whichever libc lays out the blocks.
 *
 * record: --misuse
 * compile: -fno-builtin -w
 * info: verified=false
 * history: none
 * varies: values
 */
#include "misuse.h"

enum { SIZE = 100, KEPT = 3 };

int main(void)
{
    /* musl unmaps a group of blocks when its last is freed. */
    char *kept[KEPT * ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        void *aligned = NULL;
        CHECK(posix_memalign(&aligned, 64, SIZE) == 0);
        release(realloc(used(calloc(SIZE, 2), 2 * SIZE), 3 * SIZE));
        release(realloc(used(aligned, SIZE), 0)); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
        release(strdup("a string that is read by words"));
    }
    for (size_t i = 0; i < LENGTH(kept); i++)
        kept[i] = used(make(SIZE), SIZE);

    release(kept[ROUNDS]);
    (void)peek(kept[ROUNDS] + 50);
    EXPECT("read heap freed=true offset=50 stack=peek,main");
    poke(kept[0] + SIZE + 2, 0);
    EXPECT("write heap outside=true offset=%d stack=poke,main", SIZE + 2);
    return 0;
}
