/*
 * Processes that cannot see one another's ids still give shared memory one history, even if one is held up.
 *
 * history: shared
 * varies: order
 */
#include "expect.h"

#include <sched.h>
#include <stdatomic.h>

enum { ADDS = 20000, STOPS = 30 };

static void add(_Atomic long *sum)
{
    for (int i = 0; i < ADDS; i++)
        atomic_fetch_add(sum, 1);
}

static pid_t start_adder(_Atomic long *sum)
{
    pid_t child = (pid_t)syscall(SYS_clone, CLONE_NEWUSER | CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0);
    skip_unless(child >= 0, "namespaces are forbidden");
    if (child == 0) {
        add(sum);
        _exit(0);
    }
    return child;
}

int main(void)
{
    _Atomic long *sum = map_pages_at(NULL, 1, MAP_SHARED);
    watch(sum, sizeof *sum, "sum");
    pid_t outer = fork();
    if (outer == 0) {
        add(sum);
        _exit(0);
    }
    pid_t inner[] = {start_adder(sum), start_adder(sum)};
    for (int i = 0; i < STOPS; i++) {
        kill(outer, SIGSTOP);
        usleep(4000);
        kill(outer, SIGCONT);
        usleep(100);
    }
    CHECK(wait_for(outer) == 0 && wait_for(inner[0]) == 0 && wait_for(inner[1]) == 0);
    EXPECT_TOTAL(3 * ADDS, "update sum");
    return 0;
}
