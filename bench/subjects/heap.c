/* Blocks from `make_watched` and from elsewhere: `heap watched`, `heap other`, `heap memory` or `heap fork`. */
#include "timing.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK = 64, KEPT_BLOCKS = 10000 };
enum { PAGE = 4096, LARGE_BLOCK = 16 * PAGE, LARGE_BLOCKS = 1600, FORKS = 3 };

static void *used(void *block)
{
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

NOINLINE void *make_watched(size_t size)
{
    return used(malloc(size));
}

static NOINLINE void churn_watched(long count)
{
    while (count-- > 0) {
        free(make_watched(BLOCK));
    }
}

static NOINLINE void churn_other(long count)
{
    while (count-- > 0) {
        free(used(malloc(BLOCK)));
    }
}

/* Without the trace's mapping. */
static long resident_kib(void)
{
    static const char label[] = "Rss:";
    FILE *maps = fopen("/proc/self/smaps", "r");
    require(maps != NULL, "read smaps");
    long total = 0;
    int is_trace = 0;
    for (char line[4096]; fgets(line, sizeof line, maps) != NULL;) {
        if (line[strcspn(line, "-:")] == '-') {
            is_trace = strstr(line, "ichnaea.trace") != NULL;
        } else if (!is_trace && strncmp(line, label, strlen(label)) == 0) {
            total += strtol(line + strlen(label), NULL, 10);
        }
    }
    fclose(maps);
    return total;
}

/* The elapsed time until the call has returned in both processes, as either may have work to do first. */
static double time_fork(void)
{
    double *child_return = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(child_return != MAP_FAILED, "map memory");
    const double start = now_ns(CLOCK_MONOTONIC);
    const pid_t child = fork();
    const double own_return = now_ns(CLOCK_MONOTONIC);
    if (child == 0) {
        *child_return = own_return;
        _exit(0);
    }
    int status;
    require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "run a child");
    const double end = *child_return > own_return ? *child_return : own_return;
    munmap(child_return, PAGE);
    return end - start;
}

/* Every page is written before each fork, so that none can reuse the work of the one before. */
static void fork_with_large_blocks(void)
{
    static volatile char *blocks[LARGE_BLOCKS];
    for (int i = 0; i < LARGE_BLOCKS; i++) {
        blocks[i] = make_watched(LARGE_BLOCK);
        require(blocks[i] != NULL, "allocate a block");
    }
    double total = 0;
    long stores = 0;
    for (int round = 1; round <= FORKS; round++) {
        for (int i = 0; i < LARGE_BLOCKS; i++) {
            for (int offset = 0; offset < LARGE_BLOCK; offset += PAGE, stores++) {
                blocks[i][offset] = (char)round;
            }
        }
        total += time_fork();
    }
    printf("wall_ns=%f operations=%d stores=%ld\n", total / FORKS, LARGE_BLOCKS, stores);
}

int main(int argc, char **argv)
{
    require(argc == 2, "tell what to time");
    if (strcmp(argv[1], "memory") == 0) {
        const long before = resident_kib();
        for (int i = 0; i < KEPT_BLOCKS; i++) {
            *(volatile long *)make_watched(BLOCK) = i; /* NOLINT(clang-analyzer-unix.Malloc): kept on purpose */
        }
        const long after = resident_kib();
        printf("process_kib=%ld growth_kib=%ld operations=%d\n", after, after - before, KEPT_BLOCKS);
    } else if (strcmp(argv[1], "fork") == 0) {
        fork_with_large_blocks();
    } else {
        churn_watched(1);
        print_timing(time_batches(strcmp(argv[1], "watched") == 0 ? churn_watched : churn_other));
    }
    return 0;
}
