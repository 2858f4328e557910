/* A pointer leads to one block, which is used and overrun, and then to another, which is never touched. */
#include <stdlib.h>

char *volatile current;

int main(void)
{
    current = malloc(20);
    volatile char *first = current;
    first[0] = 1;
    first[20] = 1;
    current = malloc(30); // NOLINT(clang-analyzer-unix.Malloc)
    return 0;
}
