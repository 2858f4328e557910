/*
 * A limit on the address space leaves the program the room that it has natively, also after exec.
 *
 * record: -w counter
 */
#include "expect.h"

#include <sys/resource.h>

#define LIMIT ((rlim_t)512 << 20)

volatile int counter;

int main(int argc, char **argv)
{
    struct rlimit limit = {LIMIT, LIMIT};
    CHECK(argc > 1 || setrlimit(RLIMIT_AS, &limit) == 0);
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == LIMIT && limit.rlim_max == LIMIT);
    void *volatile fits = malloc(LIMIT / 2);
    void *volatile does_not = malloc(LIMIT);
    CHECK(fits != NULL && does_not == NULL);
    free(fits);
    free(does_not);
    counter = argc;
    EXPECT("write counter new=%d", argc);
    return argc > 1 ? 0 : execl(argv[0], argv[0], "again", NULL);
}
