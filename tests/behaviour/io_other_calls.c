/*
 * --io also logs the calls that seek, duplicate, lock, map, examine and change a file, but none of them on a pipe.
 *
 * record: --io
 * varies: values
 */
#include "expect.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

int main(void)
{
    struct stat status;
    const int file = open("data", O_RDWR | O_CREAT, 0600);
    EXPECT("syscall name=open* path=/*/data");
    CHECK(lseek(file, 7, SEEK_SET) == 7 && lseek(file, -9, SEEK_CUR) == -1);
    EXPECT("syscall name=lseek path=/*/data result=7 stack=...,main");
    EXPECT("syscall name=lseek path=/*/data result=%d", -EINVAL);

    int ends[2];
    CHECK(pipe(ends) == 0 && lseek(ends[0], 0, SEEK_SET) == -1 && fstat(ends[0], &status) == 0);
    CHECK(dup2(ends[0], 100) == 100 && mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);

    CHECK(dup2(file, 100) == 100 && flock(file, LOCK_EX) == 0 && fcntl(file, F_GETFL) >= 0);
    EXPECT("syscall name=dup2 path=/*/data result=100");
    EXPECT("syscall name=flock path=/*/data");
    EXPECT("syscall name=fcntl path=/*/data");
    CHECK(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, PAGE) != MAP_FAILED);
    EXPECT("syscall name=mmap path=/*/data offset=%d length=%d", PAGE, PAGE);
    CHECK(fstat(file, &status) == 0 && stat("absent", &status) == -1 && access("data", R_OK) == 0);
    EXPECT("syscall name=*stat* path=/*/data result=0");
    EXPECT("syscall name=*stat* path=/*/absent result=%d", -ENOENT);
    EXPECT("syscall name=access path=/*/data");
    CHECK(chmod("data", 0400) == 0 && futimens(file, NULL) == 0 && unlink("data") == 0);
    EXPECT("syscall name=chmod path=/*/data");
    EXPECT("syscall name=utimensat path=/*/data");
    EXPECT("syscall name=unlink path=/*/data");
    return 0;
}
