/*
 * A threaded process forks and spawns, with arguments on a guarded page and across its edges. Each child has its own
 * copy of a heap object, and the parent's trace stays exact.
 *
 * record: --alloc site --depth 1
 * varies: count
 */
#include "company.h"

#include <spawn.h>

static const char *const words[] = {"across the start", "beside the objects", "across the end"};

static NOINLINE volatile long *site(void)
{
    return calloc(1, sizeof(long));
}

static int check_arguments(int count, char **arguments)
{
    CHECK(count == 1 + LENGTH(words));
    for (size_t i = 0; i < LENGTH(words); i++)
        CHECK(strcmp(arguments[1 + i], words[i]) == 0);
    return 0;
}

static char **place_arguments(char *page, char *program)
{
    char *const arguments[] = {program, page - 6, page + 1024, page + PAGE - 6, NULL};
    for (size_t i = 0; i < LENGTH(words); i++)
        copy_aside(arguments[1 + i], words[i], strlen(words[i]) + 1);
    copy_aside(page + 512, arguments, sizeof arguments);
    return (char **)(page + 512);
}

int main(int argc, char **argv)
{
    enum { LAPS = 4 };
    if (argc > 1)
        return check_arguments(argc, argv);
    static volatile long *block;
    block = site();
    char *page = company_start_between_edges();
    char **arguments = place_arguments(page, argv[0]);
    for (long i = 1; i <= LAPS; i++) {
        *block = i;
        EXPECT("write site old=%ld new=%ld pid=%d", i - 1, i, getpid());
        pid_t child = fork();
        if (child == 0) {
            CHECK(__atomic_exchange_n(block, -1, __ATOMIC_RELAXED) == i);
            CHECK(company.counters->neighbour >= company.neighbour_adds);
            company.counters->neighbour = -1;
            _exit(execve(argv[0], arguments, environ));
        }
        CHECK(wait_for(child) == 0);
        EXPECT("update site old=%ld new=-1 pid=%d", i, child);
        company_await();
        CHECK(posix_spawn(&child, argv[0], NULL, NULL, arguments, environ) == 0 && wait_for(child) == 0);
        company_await();
    }
    company_stop();
    ALLOW("write stack=copy_aside");
    EXPECT_TOTAL(2 * LAPS, "read head offset=0 size=%zu via=syscall:execve", strlen(words[0]) + 1 - 6);
    EXPECT_TOTAL(2 * LAPS, "read tail value=text:across via=syscall:execve");
    return 0;
}
