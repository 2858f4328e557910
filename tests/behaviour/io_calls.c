/*
 * --io logs calls on files with path, offset, length, result and the buffer's object, and leaves out pipes.
 *
 * record: --io -w record
 * varies: values
 */
#include "expect.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>

char record[16] = "entry";

static void write_and_read(int file)
{
    char other[64] = "";
    CHECK(write(file, record, sizeof record) == 16);
    EXPECT("read record via=syscall:write");
    EXPECT("syscall name=write path=/*/store/log offset=0 length=16 result=16 object=record");
    CHECK(pwrite(file, other, 4, 100) == 4);
    EXPECT("syscall name=pwrite64 offset=100 length=4 result=4 object=none");
    CHECK(writev(file, (struct iovec[]){{other, 3}, {record, 5}}, 2) == 8);
    EXPECT("read record via=syscall:writev");
    EXPECT("syscall name=writev offset=16 length=8 result=8 object=record");
    CHECK(lseek(file, 96, SEEK_SET) == 96 && read(file, record, sizeof record) == 8);
    EXPECT("syscall name=lseek result=96");
    EXPECT("write record via=syscall:read size=8");
    EXPECT("syscall name=read offset=96 length=16 result=8 object=record");
}

static void make_durable(int file)
{
    CHECK(ftruncate(file, PAGE) == 0 && fsync(file) == 0 && fdatasync(file) == 0);
    EXPECT("syscall name=ftruncate path=/*/store/log length=%d", PAGE);
    EXPECT("syscall name=fsync path=/*/store/log result=0 stack=...,main");
    EXPECT("syscall name=fdatasync path=/*/store/log");
    CHECK(msync(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0), PAGE, MS_SYNC) == 0);
    EXPECT("syscall name=mmap path=/*/store/log");
    EXPECT("syscall name=msync path=/*/store/log length=%d", PAGE);
}

static void use_other_descriptors(int file, int folder)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], "x", 1) == 1);
    off_t from = 2;
    CHECK(sendfile(ends[1], file, &from, 5) == 5 && close(ends[0]) == 0 && close(ends[1]) == 0);
    EXPECT("syscall name=sendfile path=/*/store/log offset=2 length=5");

    const int appending = openat(folder, "./log", O_WRONLY | O_APPEND);
    EXPECT("syscall name=openat path=/*/store/log result=[0-9]*");
    CHECK(dup2(appending, 100) == 100 && write(100, "x", 1) == 1);
    EXPECT("syscall name=dup2 path=/*/store/log result=100");
    EXPECT("syscall name=write path=/*/store/log offset=%d length=1", PAGE);
    CHECK(close(100) == 0);
    CHECK(close(100) == -1);
    EXPECT("syscall name=close path=/*/store/log result=0");
    EXPECT("syscall name=close path=none result=%d", -EBADF);
}

int main(void)
{
    CHECK(mkdir("store", 0700) == 0);
    EXPECT("syscall name=mkdir path=/*/store");
    const int folder = open("store", O_RDONLY);
    EXPECT("syscall name=open* path=/*/store");
    const int file = open("store/log", O_RDWR | O_CREAT, 0600);
    EXPECT("syscall name=open* path=/*/store/log");
    write_and_read(file);
    make_durable(file);
    use_other_descriptors(file, folder);

    CHECK(renameat(folder, "log", AT_FDCWD, "done") == 0 && fsync(file) == 0 && unlink("done") == 0);
    EXPECT("syscall name=renameat path=/*/store/log new_path=/*/done");
    EXPECT("syscall name=fsync path=/*/done");
    EXPECT("syscall name=unlink path=/*/done");
    CHECK(rmdir("store") == 0 && open("/no/such", O_RDONLY) == -1 && syscall(SYS_unlink, 16) == -1);
    EXPECT("syscall name=rmdir");
    EXPECT("syscall name=open* path=/no/such result=%d", -ENOENT);
    EXPECT("syscall name=unlink path=none result=%d", -EFAULT);
    return 0;
}
