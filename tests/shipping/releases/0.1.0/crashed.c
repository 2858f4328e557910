/* A child that aborts, and a parent that then faults. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

volatile int *volatile slot;

int main(void)
{
    if (fork() == 0) {
        abort();
    }
    wait(NULL);
    slot = NULL;
    return *slot; /* NOLINT(clang-analyzer-core.NullDereference): it is meant to crash */
}
