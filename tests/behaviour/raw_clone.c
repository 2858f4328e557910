/*
 * A thread from a raw clone, with no thread-local storage of its own, is guarded from its first instruction.
 *
 * record: -w counter
 * varies: count
 */
#include "expect.h"

#include <linux/futex.h>
#include <sched.h>

volatile long counter;

static int store(void *value)
{
    counter = (long)value;
    return 0;
}

int main(void)
{
    const int thread = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
    char *top = (char *)map_pages(4) + 4 * PAGE;
    for (long i = 1; i <= ROUNDS; i++) {
        static volatile pid_t alive;
        pid_t id =
            clone(store, top, thread | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID, (void *)i, &alive, NULL, &alive);
#ifndef __GLIBC__
        skip_unless(id > 0 || errno != EINVAL, "from 1.2.5 on, musl's clone makes no threads");
#endif
        CHECK(id > 0);
        while (alive)
            syscall(SYS_futex, &alive, FUTEX_WAIT, id, NULL);
        EXPECT("write counter new=%ld pid=%d tid=%d stack=store", i, getpid(), id);

        id = clone(store, top, SIGCHLD, (void *)-i);
        CHECK(wait_for(id) == 0);
        EXPECT("write counter old=%ld new=%ld pid=%d stack=store", i, -i, id);
    }
    return 0;
}
