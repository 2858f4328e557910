/* Times processes of the program that its argument names. With no argument, it stores once and ends. */
#include "timing.h"

#include <spawn.h>
#include <sys/wait.h>

enum { PROCESSES = 200 };

/* It has a page to itself. */
volatile int started[1024] __attribute__((aligned(4096)));

static double run_one(char *program)
{
    const double before = now_ns(CLOCK_MONOTONIC);
    pid_t child;
    int status;
    require(posix_spawn(&child, program, NULL, NULL, (char *[]){program, NULL}, (char *[]){NULL}) == 0, "start it");
    require(waitpid(child, &status, 0) == child && status == 0, "run it");
    return now_ns(CLOCK_MONOTONIC) - before;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        started[0] = 1;
        return 0;
    }
    /* The recorder reads a program's debug info at its first start. */
    run_one(argv[1]);
    double total = 0;
    for (int i = 0; i < PROCESSES; i++) {
        total += run_one(argv[1]);
    }
    printf("ms=%f processes=%d\n", total / PROCESSES / 1e6, PROCESSES + 1);
    return 0;
}
