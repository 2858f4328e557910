/* Blocks from `make_watched` and from elsewhere: `heap watched`, `heap other` or `heap memory`. */
#include "timing.h"

enum { BLOCK = 64, KEPT_BLOCKS = 10000 };

static void *used(void *block)
{
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

NOINLINE void *make_watched(void)
{
    return used(malloc(BLOCK));
}

static NOINLINE void churn_watched(long count)
{
    while (count-- > 0) {
        free(make_watched());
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

int main(int argc, char **argv)
{
    require(argc == 2, "tell what to time");
    if (strcmp(argv[1], "memory") == 0) {
        const long before = resident_kib();
        for (int i = 0; i < KEPT_BLOCKS; i++) {
            *(volatile long *)make_watched() = i; /* NOLINT(clang-analyzer-unix.Malloc): they are kept on purpose */
        }
        const long after = resident_kib();
        printf("process_kib=%ld growth_kib=%ld operations=%d\n", after, after - before, KEPT_BLOCKS);
    } else {
        churn_watched(1);
        print_timing(time_batches(strcmp(argv[1], "watched") == 0 ? churn_watched : churn_other));
    }
    return 0;
}
