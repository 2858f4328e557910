/*
 * process_vm_readv and process_vm_writev, aimed at the caller, touch its memory on the remote side too.
 *
 * record: -w object
 */
#include "expect.h"

#include <sys/uio.h>

int object = 5;

int main(void)
{
    int copy = 0;
    struct iovec local = {&copy, sizeof copy};
    struct iovec remote = {&object, sizeof object};
    ssize_t copied = process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
    skip_unless(copied >= 0 || (errno != EPERM && errno != ENOSYS), "process_vm_readv is not allowed");
    CHECK(copied == sizeof copy && copy == 5);
    EXPECT("read object value=5 via=syscall:process_vm_readv");
    copy = 6;
    CHECK(process_vm_writev(getpid(), &local, 1, &remote, 1, 0) == sizeof copy);
    EXPECT("write object old=5 new=6 via=syscall:process_vm_writev");
    return 0;
}
