/* A preload that sends its process the signal $SIGNAL just before write number $AT_WRITE. */
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
ssize_t write(int descriptor, const void *bytes, size_t size)
{
    static _Atomic long writes;
    const char *fatal = getenv("AT_WRITE");
    const char *number = getenv("SIGNAL");
    if (fatal != NULL && number != NULL && ++writes == strtol(fatal, NULL, 10)) {
        kill(getpid(), (int)strtol(number, NULL, 10));
    }
    return syscall(SYS_write, descriptor, bytes, size);
}
