/*
 * Threads come and go, and the process gains neither mappings nor private memory.
 *
 * record: -w counter --depth 1
 */
#include "expect.h"

#ifndef THREADS
#define THREADS 2000
#endif

volatile long counter;

THREAD(store)
{
    counter = (long)argument;
    return NULL;
}

static long count_mappings(void)
{
    long lines = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int next = 0; (next = getc(maps)) != EOF;)
        lines += next == '\n';
    fclose(maps);
    return lines;
}

static long private_kilobytes(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status) && strncmp(line, "RssAnon:", 8) != 0)
        continue;
    fclose(status);
    return strtol(line + 8, NULL, 10);
}

int main(void)
{
    long mappings = 0;
    long kilobytes = 0;
    for (long i = 0; i < THREADS; i++) {
        if (i == 100) {
            mappings = count_mappings();
            kilobytes = private_kilobytes();
        }
        join_thread(start_thread(store, (void *)i));
    }
    CHECK(count_mappings() <= mappings + 20 && private_kilobytes() <= kilobytes + 2048);
    EXPECT_TOTAL(THREADS, "write counter stack=store");
    return 0;
}
