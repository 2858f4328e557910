/*
 * mlockall and a program's own rseq area work or fail cleanly, and the summary says how they differ.
 *
 * record: -w counter
 * summary: (?s)rseq.*mlockall
 * glibc: it reads __rseq_offset
 */
#include "expect.h"

#include <sys/rseq.h>

volatile int counter;

int main(void)
{
    static struct rseq area;
    /* Natively glibc's area is in the way, if the kernel has rseq at all. */
    CHECK(syscall(SYS_rseq, &area, sizeof area, 0, RSEQ_SIG) == -1 && (errno == EINVAL || errno == ENOSYS));
    skip_unless(mlockall(MCL_FUTURE) == 0, "memory may not be locked");
    counter = 1;
    CHECK(munlockall() == 0);
    EXPECT("write counter new=1");
    return 0;
}
