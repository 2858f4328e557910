/*
 * A live ring makes the trace incomplete.
 *
 * record: -w object --io-uring allow
 * reason: io_uring
 */
#include "expect.h"

#include <linux/io_uring.h>

int object;

int main(void)
{
    struct io_uring_params parameters = {0};
    long ring = syscall(SYS_io_uring_setup, 4, &parameters);
    skip_unless(ring >= 0, "no io_uring");
    EXPECT_TOTAL(0, "access object");
    return 0;
}
