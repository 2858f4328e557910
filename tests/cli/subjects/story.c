/* One scene for each thing that `log` has to tell well. The argument names it. */
#include "ichnaea.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STEP __attribute__((noinline))

struct job {
    signed char delta;
    float share;
    void (*handler)(void);
    const char *label;
    const int *limit;
    struct job *next;
};

struct job job;
int limit = 3;
char buffer[1000];
struct {
    char text[8];
    int flag;
} __attribute__((aligned(64))) note = {"abc", 0};
struct {
    int values[10];
    int best;
} scores = {.best = 7};
static long hits;

static STEP void on_timeout(void)
{
    hits++;
}

static STEP void assign(void)
{
    job.delta = -3;
    job.share = 0.5F;
    job.handler = on_timeout;
    job.label = "night shift";
    job.limit = &limit;
    job.next = &job;
}

static STEP void count(long rounds)
{
    for (long i = 0; i < rounds; i++) {
        hits++;
    }
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    volatile size_t size = sizeof buffer;
    if (strcmp(scene, "values") == 0) {
        assign();
    } else if (strcmp(scene, "fill") == 0) {
        memset(buffer, 'x', size);
    } else if (strcmp(scene, "overrun") == 0) {
        size = sizeof scores.values + 1;
        memset(&scores, -1, size);
    } else if (strcmp(scene, "scan") == 0) {
        printf("%zu\n", strlen(note.text));
    } else if (strcmp(scene, "registered") == 0) {
        ichnaea_register_object(&job, sizeof job, "job", "struct job");
        ichnaea_register_object(&hits, sizeof hits, "hits", "long");
        assign();
        count(argc > 2 ? strtol(argv[2], NULL, 10) : 0);
    } else {
        count(strtol(scene, NULL, 10));
    }
    return 0;
}
