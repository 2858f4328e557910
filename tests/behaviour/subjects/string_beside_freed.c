/* Measures a short string whose neighbour is freed; with an argument, the freed one too. */
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) char *site(void);

char *site(void)
{
    return strdup("text");
}

int main(int argc, char **argv)
{
    (void)argv;
    static char *volatile live;
    live = site();
    char *volatile freed = site();
    free(freed);
    size_t length = strlen(live + 4) + strlen(live);
    if (argc > 1)
        length += strlen(freed) - 4; /* NOLINT(clang-analyzer-unix.Malloc): the bug under test */
    return length != 4;
}
