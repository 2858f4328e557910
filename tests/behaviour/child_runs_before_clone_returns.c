/*
 * The id that clone writes has its true value and place in the history, though the child reads it, or clears it by
 * exiting, before the call returns. CLONE_VFORK forces that order, which any new thread may win by chance.
 *
 * record: -w id
 * history: shared
 * varies: values
 */
#include "expect.h"

#include <sched.h>

volatile pid_t id;

static int run_child(void *reads)
{
    return reads != NULL && id == 0;
}

static void start_child(char *top, bool reads)
{
    const int flags = CLONE_VM | CLONE_VFORK | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID | SIGCHLD;
    const pid_t child = clone(run_child, top, flags, reads ? top : NULL, &id, NULL, &id);
#ifndef __GLIBC__
    skip_unless(child > 0 || errno != EINVAL, "from 1.2.5 on, musl's clone refuses CLONE_CHILD_CLEARTID");
#endif
    CHECK(wait_for(child) == 0);
    EXPECT("write id old=0 new=%d pid=%d via=syscall:clone", child, getpid());
    if (reads)
        EXPECT("read id pid=%d stack=run_child", child);
    EXPECT("write id old=%d new=0 pid=%d via=syscall:exit", child, child);
}

THREAD(stay_idle)
{
    pause();
    return NULL;
}

int main(void)
{
    char *top = (char *)map_pages(4) + 4 * PAGE;
    start_child(top, true);
    start_child(top, false);
    start_thread(stay_idle, NULL);
    start_child(top, true);
    start_child(top, false);
    return 0;
}
