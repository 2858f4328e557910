/* Gives an object a value, and then dumps core in the way that the argument names. */
#include "../expect.h"

volatile long treasure;
static int *volatile nowhere;

static NOINLINE void die(const char *way)
{
    if (strcmp(way, "fault") == 0)
        *nowhere = 1;
    if (strcmp(way, "abort") == 0)
        abort();
    raise(SIGQUIT);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    signal(SIGQUIT, SIG_DFL);
    treasure = 1234567;
    die(argv[1]);
    return 0;
}
