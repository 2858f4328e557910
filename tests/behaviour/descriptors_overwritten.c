/*
 * A program that takes over every descriptor number has its files left alone, and is still recorded.
 *
 * record: -w counter --depth 1
 */
#include "expect.h"

#include <sys/resource.h>
#include <sys/stat.h>

volatile int counter;

int main(void)
{
    enum { STORES = 20000, MOST = 4096 };
    struct rlimit limit;
    struct stat status;
    int file = memfd_create("empty", 0);
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    for (int i = file + 1; i < MOST && i < (long)limit.rlim_cur; i++)
        CHECK(dup2(file, i) == i);
    for (int i = 0; i < STORES; i++)
        counter = i;
    CHECK(fstat(file, &status) == 0 && status.st_size == 0 && status.st_blocks == 0);
    EXPECT_TOTAL(STORES, "write counter");
    return 0;
}
