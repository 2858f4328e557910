/*
 * A child that shares memory and calls exec with a path from the watched page leaves that page guarded.
 *
 * record: -w page.counter
 */
#include "expect.h"

#include <spawn.h>

struct {
    volatile int counter;
    char path[16];
} page PAGE_ALIGNED = {.counter = 7, .path = "/bin/true"};

int main(void)
{
    pid_t child = 0;
    CHECK(posix_spawn(&child, page.path, NULL, NULL, (char *[]){page.path, NULL}, environ) == 0);
    CHECK(wait_for(child) == 0);
    CHECK(page.counter == 7);
    EXPECT("read page.counter value=7 stack=main");
    return 0;
}
