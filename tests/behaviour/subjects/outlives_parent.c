/* A child that shares its parent's memory changes a watched page after the parent has exited. */
#include "../expect.h"

#include <sched.h>

volatile union {
    long value;
    char bytes[PAGE];
} page PAGE_ALIGNED;

static int protect_when_alone(void *parent)
{
    while (kill((pid_t)(intptr_t)parent, 0) == 0)
        usleep(1000);
    CHECK(mprotect((void *)&page, PAGE, PROT_READ) == 0);
    CHECK(write(STDOUT_FILENO, "alone\n", 6) == 6);
    return 0;
}

int main(void)
{
    const pid_t parent = fork();
    if (parent != 0)
        return wait_for(parent);
    char *top = (char *)map_pages(16) + 16 * PAGE;
    CHECK(clone(protect_when_alone, top, CLONE_VM | SIGCHLD, (void *)(intptr_t)getpid()) > 0);
    _exit(0);
}
