/*
 * A child of vfork that is killed in the middle of an access does not hold up its parent.
 *
 * record: -w value --ignore run_child
 */
#include "expect.h"

#include <stdatomic.h>

enum { CHILDREN = 40, READS = 200 };

volatile long value PAGE_ALIGNED = 5;

static struct {
    atomic_int pid;
    atomic_int reads;
} * child;

THREAD(kill_children)
{
    for (int i = 0; i < CHILDREN; i++) {
        while (child->reads < READS)
            sched_yield();
        const pid_t pid = child->pid;
        child->pid = 0;
        CHECK(kill(pid, SIGKILL) == 0);
        while (child->pid == 0)
            sched_yield();
    }
    return NULL;
}

/* Its reads take the lock like any others, and are too many to keep. */
static OPAQUE pid_t run_child(void)
{
    const pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Vfork) */
        for (child->pid = (int)syscall(SYS_getpid);;)
            child->reads += value == 5;
    }
    return pid;
}

int main(void)
{
    child = map_pages(1);
    const pthread_t killer = start_thread(kill_children, NULL);
    for (int i = 0; i < CHILDREN; i++) {
        const pid_t pid = run_child();
        child->reads = 0;
        child->pid = pid;
        CHECK(value == 5);
        CHECK(wait_for(pid) == 128 + SIGKILL);
    }
    join_thread(killer);
    EXPECT_TOTAL(CHILDREN, "read value stack=main");
    return 0;
}
