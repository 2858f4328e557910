/*
 * A child of vfork that is killed just as its code becomes due for patches leaves that code whole for its parent.
 *
 * record: -w page.watched
 */
#include "expect.h"

#include <stdatomic.h>

enum { CHILDREN = 40, LOADS = 2000, RUNS_BEFORE_PATCH = 3 };

volatile struct {
    long watched;
    long neighbour;
} page PAGE_ALIGNED = {0, 1};

static OPAQUE long add_up(void)
{
    long sum = 0;
    __asm__ volatile(".rept %c2\n add %1, %0\n .endr" : "+r"(sum) : "m"(page.neighbour), "i"(LOADS) : "cc");
    return sum;
}

static void *kill_children(void *argument)
{
    atomic_int *victim = argument;
    for (int i = 0; i < CHILDREN; i++) {
        while (*victim == 0)
            sched_yield();
        usleep(i);
        CHECK(kill(atomic_exchange(victim, 0), SIGKILL) == 0);
    }
    return NULL;
}

static OPAQUE pid_t run_child(atomic_int *victim)
{
    const pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Vfork) */
        for (*victim = (int)syscall(SYS_getpid);;)
            add_up();
    }
    return pid;
}

int main(void)
{
    atomic_int *victim = map_pages(1);
    const pthread_t killer = start_thread(kill_children, victim);
    for (int i = 0; i < RUNS_BEFORE_PATCH; i++)
        CHECK(add_up() == LOADS);
    for (int i = 0; i < CHILDREN; i++)
        CHECK(wait_for(run_child(victim)) == 128 + SIGKILL);
    join_thread(killer);
    page.watched = add_up();
    EXPECT("write page.watched new=%d stack=main", LOADS);
    return 0;
}
