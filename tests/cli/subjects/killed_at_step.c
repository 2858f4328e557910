/* A preload that kills its process just before call number $AT_STEP of those that it wraps. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* libc's own headers for these two bring reserved names and transparent unions. */
int rename(const char *from, const char *to);
ssize_t send(int socket, const void *bytes, size_t size, int flags);

static long steps_left;
static pid_t victim;

/* Children inherit the preload, and are to be spared. */
__attribute__((constructor)) static void start(void)
{
    const char *fatal = getenv("AT_STEP");
    steps_left = fatal != NULL ? strtol(fatal, NULL, 10) : 0;
    victim = getpid();
    unsetenv("AT_STEP");
}

static void step(void)
{
    if (getpid() == victim && steps_left > 0 && --steps_left == 0) {
        kill(getpid(), SIGKILL);
    }
}

int rename(const char *from, const char *to)
{
    step();
    return (int)syscall(SYS_rename, from, to);
}

int unlink(const char *name)
{
    step();
    return (int)syscall(SYS_unlink, name);
}

int ftruncate(int fd, off_t length)
{
    step();
    return (int)syscall(SYS_ftruncate, fd, length);
}

int fchmod(int fd, mode_t mode)
{
    step();
    return (int)syscall(SYS_fchmod, fd, mode);
}

ssize_t send(int socket, const void *bytes, size_t size, int flags)
{
    step();
    return syscall(SYS_sendto, socket, bytes, size, flags, NULL, 0);
}

int close(int fd)
{
    step();
    return (int)syscall(SYS_close, fd);
}
