/* dying HOW [child]: ends in that way, or has a child do so. With "later", it first says "ready" and reads a line. */
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP __attribute__((noinline))

volatile int counter;
static volatile int *volatile nowhere;

static STEP void die(const char *how)
{
    counter = 1;
    if (strcmp(how, "fault") == 0) {
        counter = *nowhere; /* fault */
    } else if (strcmp(how, "assert") == 0) {
        assert(counter == 0); /* assert */
    } else if (strcmp(how, "term") == 0) {
        (void)raise(SIGTERM); /* term */
    } else if (strcmp(how, "kill") == 0) {
        (void)raise(SIGKILL);
    } else if (strcmp(how, "status") == 0) {
        exit(128 + SIGSEGV);
    }
    counter = 2;
}

int main(int argc, char **argv)
{
    const char *when = argc > 2 ? argv[2] : "";
    if (strcmp(when, "later") == 0) {
        printf("ready %d\n", getpid());
        (void)fflush(stdout);
        (void)getchar();
    }
    if (strcmp(when, "child") == 0 && fork() != 0) {
        wait(NULL);
        /* Enough to overwrite the child's events in a ring. */
        for (int i = 0; i < 5000; i++) {
            counter = i;
        }
        return 0;
    }
    die(argv[1]);
    return 0;
}
