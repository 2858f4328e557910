/*
 * The first thread can be joined although the id that the kernel clears for it lies on a guarded page.
 *
 * glibc: under musl a thread must not leave by the exit call
 */
#include "expect.h"

#include <sys/prctl.h>

__thread volatile char local;

THREAD(join_first)
{
    join_thread((pthread_t)argument);
    exit(0);
}

/* The loader gave the kernel that address before any library started. */
static volatile char *beside_id(void)
{
    char *id = NULL;
    skip_unless(syscall(SYS_prctl, PR_GET_TID_ADDRESS, &id) == 0, "the kernel does not tell a thread's id address");
    skip_unless((uintptr_t)id / PAGE == (uintptr_t)&local / PAGE, "thread-locals lie on another page than the id");
    return &local;
}

int main(void)
{
    watch(beside_id(), 1, "local");
    local = 1;
    EXPECT("write local new=1");
    start_thread(join_first, (void *)pthread_self());
    syscall(SYS_exit, 0);
}
