#include "record/attach/watchdog.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void run_watchdog(int socket, const char *trace_path)
{
    setsid();
    dup2(socket, STDIN_FILENO);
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

void watchdog_init(struct watchdog *watchdog, const char *trace_path)
{
    *watchdog = (struct watchdog){.pid = -1, .socket = -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return;
    }
    watchdog->pid = fork();
    if (watchdog->pid == 0) {
        run_watchdog(ends[0], trace_path);
    }
    close(ends[0]);
    watchdog->socket = ends[1];
    /* Waits until the watchdog has left our process group. Before that, a signal to the group would kill it along with
     * us. */
    char byte = 0;
    recv(watchdog->socket, &byte, 1, 0);
}

void watchdog_deinit(struct watchdog *watchdog)
{
    if (watchdog->pid > 0) {
        kill(watchdog->pid, SIGKILL);
        waitpid(watchdog->pid, NULL, 0);
    }
    if (watchdog->socket >= 0) {
        close(watchdog->socket);
    }
}
