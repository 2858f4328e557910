#include "record/attach/watchdog.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void keep_watch(int lifeline, const char *trace_path)
{
    setsid();
    dup2(lifeline, STDIN_FILENO);
    const int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    char byte = 0;
    send(STDIN_FILENO, &byte, 1, MSG_NOSIGNAL);
    if (read(STDIN_FILENO, &byte, 1) <= 0) {
        execl("/proc/self/exe", "ichnaea", "control", "detach", "-i", trace_path, (char *)NULL);
    }
    _exit(1);
}

void keeper_init(struct keeper *keeper, const char *trace_path)
{
    *keeper = (struct keeper){.pid = -1, .lifeline = -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return;
    }
    keeper->pid = fork();
    if (keeper->pid == 0) {
        keep_watch(ends[0], trace_path);
    }
    close(ends[0]);
    keeper->lifeline = ends[1];
    /* Until it has left our process group, what kills us kills it too. */
    char byte = 0;
    recv(keeper->lifeline, &byte, 1, 0);
}

void keeper_deinit(struct keeper *keeper)
{
    if (keeper->pid > 0) {
        kill(keeper->pid, SIGKILL);
        waitpid(keeper->pid, NULL, 0);
    }
    if (keeper->lifeline >= 0) {
        close(keeper->lifeline);
    }
}
