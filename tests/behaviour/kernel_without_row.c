/*
 * What a request that the table does not describe changes is found by comparison, and attributed to the call.
 *
 * record: -w name
 */
#include "expect.h"

char name[256];

int main(void)
{
    enum { FILESYSTEM_NAME = 2 };
    char native[256];
    skip_unless(syscall(SYS_sysfs, FILESYSTEM_NAME, 0, native) == 0, "no sysfs system call");
    CHECK(syscall(SYS_sysfs, FILESYSTEM_NAME, 0, name + 8) == 0);
    EXPECT("write name offset=8 new=text:%s via=syscall:sysfs stack=syscall,main", native);
    return 0;
}
