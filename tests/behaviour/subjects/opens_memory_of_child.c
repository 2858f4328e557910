/*
 * Reads and writes a busy watched page of its child through /proc/PID/mem.
 */
#include "../expect.h"

#include <fcntl.h>

enum { BUSY = 100, READ = 100, WRITTEN = 101 };

int main(void)
{
    volatile long *page = map_pages(1);
    int ready[2];
    int done[2];
    char byte = 0;
    CHECK(pipe(ready) == 0 && pipe(done) == 0);
    const pid_t child = fork();
    if (child == 0) {
        watch(page, sizeof *page, "object");
        for (long i = 1; i <= BUSY; i++)
            page[0] = i;
        page[READ] = 7;
        CHECK(close(done[1]) == 0 && write(ready[1], "", 1) == 1 && read(done[0], &byte, 1) == 0);
        _exit(page[WRITTEN] == 9 ? 0 : 1);
    }
    CHECK(read(ready[0], &byte, 1) == 1);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", child);
    const int memory = open(path, O_RDWR);
    skip_unless(memory >= 0, "no right to open a child's memory");
    long found = 0;
    CHECK(pread(memory, &found, sizeof found, (off_t)page) == sizeof found && found == BUSY);
    CHECK(pread(memory, &found, sizeof found, (off_t)&page[READ]) == sizeof found && found == 7);
    CHECK(pwrite(memory, &(long){9}, sizeof(long), (off_t)&page[WRITTEN]) == sizeof(long));
    CHECK(close(done[1]) == 0 && wait_for(child) == 0);
    EXPECT_TOTAL(BUSY, "write object");
    return 0;
}
