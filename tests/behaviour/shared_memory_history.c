/*
 * An object in shared memory has one unbroken history across processes.
 *
 * record: --depth 1
 * history: shared
 * varies: order
 */
#include "expect.h"

enum { CHILDREN = 3, ADDS = 1000 };

int main(void)
{
    long *counter = map_pages_at(NULL, 1, MAP_SHARED);
    pid_t children[CHILDREN];
    watch(counter, sizeof *counter, "counter");
    for (int child = 0; child < CHILDREN; child++) {
        children[child] = fork();
        if (children[child] == 0) {
            for (int i = 0; i < ADDS; i++)
                __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
            _exit(0);
        }
    }
    for (int child = 0; child < CHILDREN; child++) {
        CHECK(wait_for(children[child]) == 0);
        EXPECT_TOTAL(ADDS, "update counter id=1 pid=%d", children[child]);
    }
    CHECK(*counter == (long)CHILDREN * ADDS);
    EXPECT("read counter id=1");
    return 0;
}
