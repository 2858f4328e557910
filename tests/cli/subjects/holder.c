/* For attaching: holds blocks that are older than the recording, and points `held` at the one that each line names. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

volatile long *volatile held;

int main(void)
{
    long *small = calloc(1, 1000);
    long *mapped = calloc(1, 1 << 20);
    /* What precedes small + 2 looks like a header. */
    small[1] = 0x31;

    char line[64];
    printf("ready %d\n", getpid());
    while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin) != NULL) {
        if (line[0] == 'f') {
            free((void *)held); /* NOLINT(clang-analyzer-unix.Malloc): the test asks only for valid frees */
        } else if (line[0] == 'n') {
            held = malloc(100);
        } else {
            held = line[0] == 'm' ? mapped : small + (line[0] == 'i' ? 2 : 0);
        }
        puts("done");
    }
    exit(0);
}
