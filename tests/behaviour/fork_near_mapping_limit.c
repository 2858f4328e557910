/*
 * A child gets its own copy of a busy page even when the process has next to no mappings left.
 *
 * record: -w counter
 */
#include "expect.h"

enum { BUSY = 2000, MOST_MAPPINGS = 1100000, SPARE = 12, FORKS = 11 };

volatile long counter;

static OPAQUE void fork_and_take_a_mapping(void)
{
    pid_t child = fork();
    if (child == 0) {
        counter = -1;
        _exit(0);
    }
    CHECK(wait_for(child) == 0 && counter == BUSY);
    map_pages_at(NULL, 1, MAP_SHARED);
}

int main(void)
{
    const long limit = read_number("/proc/sys/vm/max_map_count");
    skip_unless(limit > 0 && limit < MOST_MAPPINGS, "there may be too many mappings");
    for (int i = 1; i <= BUSY; i++)
        counter = i;
    /* Patches take mappings too, as many as libc's layout makes them, so they must come first. */
    for (int i = 0; i < ROUNDS; i++)
        fork_and_take_a_mapping();
    char *pages = mmap(NULL, (size_t)limit * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(pages != MAP_FAILED);
    long used = 0;
    /* Each page differs from the one before it, and from the rest. */
    while (mprotect(pages + used * PAGE, PAGE, used % 2 ? PROT_READ : PROT_READ | PROT_WRITE) == 0)
        used++;
    CHECK(munmap(pages + (used - SPARE) * PAGE, SPARE * (size_t)PAGE) == 0);
    for (int i = 0; i < FORKS; i++)
        fork_and_take_a_mapping();
    CHECK(munmap(pages, (size_t)(used - SPARE) * PAGE) == 0);
    EXPECT_TOTAL(BUSY + ROUNDS + FORKS, "write counter");
    EXPECT_TOTAL(ROUNDS + FORKS, "read counter value=%d", BUSY);
    return 0;
}
