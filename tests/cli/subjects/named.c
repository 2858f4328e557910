/* One variable for each form of SPEC. Each is written once, with a value of its own. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "named.h"

enum mode { MODE_IDLE, MODE_BUSY = 7, MODE_BROKEN = -2 };

struct limit {
    int min;
    int max;
};

struct settings {
    char name[16];
    int timeout;
    struct limit limits[4];
    union {
        int number;
        char bytes[8];
    } choice;
    struct {
        short hidden;
    };
    unsigned low : 3;
    unsigned middle : 7;
    unsigned high : 4;
    enum mode mode;
    double ratio;
};

struct node {
    long key;
    struct limit range;
    struct node *next;
};

volatile struct settings config;
volatile int grid[3][4];
volatile long stats_hits;
volatile long stats_misses;
volatile char buffer[128];
volatile struct node *volatile current;
void *volatile anything;
__thread volatile int per_thread;
static volatile int depth;
static int never_used = 3;

__attribute__((noinline)) static void parse(void)
{
    __attribute__((unused)) static volatile int calls;
    calls += 21;
}

__attribute__((noinline)) static void print(void)
{
    __attribute__((unused)) static volatile int calls;
    __attribute__((unused)) static volatile int pages;
    calls += 22;
    pages += 23;
}

static void *in_thread(void *unused)
{
    per_thread = 32;
    return unused;
}

static void run_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, in_thread, NULL) == 0)
        pthread_join(thread, NULL);
}

static void write_members(void)
{
    config.timeout = 30;
    config.limits[2].max = 5;
    config.limits[3].min = 6;
    config.choice.number = 8;
    config.hidden = 9;
    config.low = 1;
    config.middle = 100;
    config.high = 2;
    config.mode = MODE_BROKEN;
    config.ratio = 1.5;
}

static void write_through_pointers(void)
{
    current = calloc(1, sizeof *current);
    current->next = calloc(1, sizeof *current);
    current->key = 41;
    current->range.max = 42;
    current->next->key = 43;
    anything = calloc(1, 40);
    ((volatile char *)anything)[39] = 44;
}

int main(int argc, char **argv)
{
    volatile int on_stack = never_used;
    write_members();
    grid[1][2] = 12;
    grid[2][0] = 13;
    stats_hits = 14;
    stats_misses = 15;
    buffer[63] = 16;
    buffer[64] = 17;
    depth = 18;
    *(volatile int *)&optind = 19;
    write_other_depth();
    parse();
    print();
    per_thread = 31;
    write_through_pointers();
    for (int i = 1; i < argc; i++) {
        if (argv[i][0] == '/') {
            dlopen(argv[i], RTLD_NOW);
        } else {
            run_thread();
        }
    }
    puts("ran");
    return on_stack - never_used;
}
