/*
 * Processes that each map and register the same bytes of a file share one object, whatever its addresses.
 *
 * history: shared
 */
#include "expect.h"

static volatile int *map_counter(int file)
{
    volatile int *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    watch(page + 4, sizeof *page, "counter");
    return page + 4;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        *map_counter(STDIN_FILENO) = 2;
        return 0;
    }
    CHECK(dup2(memfd_create("counter", 0), STDIN_FILENO) == STDIN_FILENO && ftruncate(STDIN_FILENO, PAGE) == 0);
    volatile int *counter = map_counter(STDIN_FILENO);
    *counter = 1;
    pid_t child = fork();
    if (child == 0)
        _exit(execl(argv[0], argv[0], "child", NULL));
    CHECK(wait_for(child) == 0);
    *counter = 3;
    EXPECT("write counter id=1 old=0 new=1");
    EXPECT("write counter id=1 old=1 new=2 pid=%d", child);
    EXPECT("write counter id=1 old=2 new=3");
    return 0;
}
