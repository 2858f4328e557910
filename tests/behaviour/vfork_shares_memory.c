/*
 * A vfork child's write is the parent's to see, and the child's signal settings are not.
 *
 * record: -w counter
 * history: shared
 */
#include "expect.h"

#include <sched.h>

volatile int counter;
static volatile int calls;

HANDLER(count)
{
    calls++;
}

static int store_and_reset(void *value)
{
    counter = (int)(long)value;
    signal(SIGUSR1, SIG_DFL);
    signal(SIGSEGV, SIG_IGN);
    return 0;
}

static NOINLINE pid_t vfork_and_exit(void)
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): the call under test
    if (child == 0)
        _exit(7);
    return child;
}

int main(void)
{
    char *top = (char *)map_pages(4) + 4 * PAGE;
    handle(SIGUSR1, count, 0);
    handle(SIGSEGV, count, 0);
    for (long i = 1; i <= ROUNDS; i++) {
        CHECK(wait_for(vfork_and_exit()) == 7);
        pid_t child = clone(store_and_reset, top, CLONE_VM | CLONE_VFORK | SIGCHLD, (void *)i);
        CHECK(wait_for(child) == 0 && counter == i);
        EXPECT("write counter new=%ld pid=%d", i, child);
        EXPECT("read counter value=%ld pid=%d", i, getpid());
        CHECK(raise(SIGUSR1) == 0 && raise(SIGSEGV) == 0 && calls == 2 * i);
    }
    return 0;
}
