/* Gives objects a value, and then dumps core in the way that argv[1] names. A further argument starts threads. */
#include "../company.h"

volatile long treasure;
struct {
    volatile long object;
    long neighbour;
    struct counters counters;
} *volatile chest;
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
    CHECK(argc >= 2);
    signal(SIGQUIT, SIG_DFL);
    chest = calloc(1, sizeof *chest);
    if (argc > 2)
        company_start(&chest->counters);
    chest->object = 2345678;
    chest->neighbour = 3456789;
    treasure = 1234567;
    die(argv[1]);
    return 0;
}
