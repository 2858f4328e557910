/*
 * By default a process with watched objects is told that the kernel lacks io_uring, and the summary says so.
 *
 * summary: io_uring
 */
#include "expect.h"

#include <linux/io_uring.h>

static int object;

int main(void)
{
    struct io_uring_params parameters = {0};
    bool traced = ichnaea_unregister_object(&object) < 0;
    watch(&object, sizeof object, "object");
    long ring = syscall(SYS_io_uring_setup, 4, &parameters);
    CHECK(!traced || (ring == -1 && errno == ENOSYS));
    EXPECT_TOTAL(0, "access object");
    return 0;
}
