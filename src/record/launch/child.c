#include "record/launch/child.h"

#include "format/header.h"
#include "kernel/calls.h"
#include "record/host/limits.h"

#include <errno.h>
#include <limits.h>
#include <paths.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIGNAL_COUNT 64
#define PRELOAD_PREFIX "LD_PRELOAD="
#define JOIN_PREFIX TRACE_ENV_JOIN "="

/* The kernel's struct sigaction. We use raw system calls because libc hides two signals that it keeps for itself, and
 * changes them when a thread starts. */
struct kernel_action {
    void (*handler)(int);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

void native_signals_save(struct native_signals *signals)
{
    *signals = (struct native_signals){0};
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &signals->blocked, sizeof signals->blocked);
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        struct kernel_action action = {0};
        syscall(SYS_rt_sigaction, number, NULL, &action, sizeof action.mask);
        signals->ignored |= (uint64_t)(action.handler == SIG_IGN) << (number - 1);
    }
}

static void restore_signals(const struct native_signals *signals)
{
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        const struct kernel_action action = {.handler =
                                                 (signals->ignored >> (number - 1) & 1) != 0 ? SIG_IGN : SIG_DFL};
        syscall(SYS_rt_sigaction, number, &action, NULL, sizeof action.mask);
    }
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &signals->blocked, NULL, sizeof signals->blocked);
}

/* The loader obeys the last LD_PRELOAD, and the runtime hides the two entries added here. The last of them has
 * room for a path, to which `*trace_path` is set. */
static char **make_environment(const struct child_config *config, char **trace_path)
{
    if (config->program->needs_injection) {
        return g_strdupv(environ);
    }
    g_autoptr(GStrvBuilder) environment = g_strv_builder_new();
    const char *theirs = "";
    for (char **entry = environ; *entry != NULL; entry++) {
        g_strv_builder_add(environment, *entry);
        if (g_str_has_prefix(*entry, PRELOAD_PREFIX)) {
            theirs = *entry + strlen(PRELOAD_PREFIX);
        }
    }
    g_autofree char *preload = g_strconcat(PRELOAD_PREFIX, config->runtime_path, *theirs ? ":" : "", theirs, NULL);
    g_autofree char *join = g_strdup_printf(JOIN_PREFIX "%*s", PATH_MAX, "");
    g_strv_builder_add_many(environment, preload, join, NULL);
    char **entries = g_strv_builder_end(environment);
    *trace_path = entries[g_strv_length(entries) - 1] + strlen(JOIN_PREFIX);
    return entries;
}

static char **make_arguments(const struct child_config *config)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    if (config->program->needs_shell) {
        g_strv_builder_add_many(arguments, _PATH_BSHELL, config->program->path, NULL);
    } else {
        g_strv_builder_add(arguments, config->arguments[0]);
    }
    g_strv_builder_addv(arguments, (const char **)config->arguments + 1);
    return g_strv_builder_end(arguments);
}

bool child_fork(struct child *child, const struct child_config *config, GError **error)
{
    char unused_path[PATH_MAX];
    char *trace_path = unused_path;
    g_auto(GStrv) environment = make_environment(config, &trace_path);
    g_auto(GStrv) arguments = make_arguments(config);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return fail_with(error, "cannot make a socket pair: %s; %s", g_strerror(errno), limits_remedy(errno));
    }
    child->pid = fork();
    if (child->pid == 0) {
        close(ends[0]);
        if (read(ends[1], trace_path, PATH_MAX) > 0) {
            restore_signals(config->signals);
            execve(config->program->needs_shell ? _PATH_BSHELL : config->program->path, arguments, environment);
            const int cause = errno;
            send(ends[1], &cause, sizeof cause, MSG_NOSIGNAL);
        }
        _exit(1);
    }
    const int cause = errno;
    close(ends[1]);
    child->socket = ends[0];
    if (child->pid < 0) {
        close(ends[0]);
        return fail_with(error, "cannot start a process: %s; %s", g_strerror(cause), limits_remedy(cause));
    }
    return true;
}

int child_release(struct child *child, const char *trace_path)
{
    int cause = 0;
    if (send(child->socket, trace_path, strlen(trace_path) + 1, MSG_NOSIGNAL) > 0 &&
        recv(child->socket, &cause, sizeof cause, 0) > 0) {
        child_cancel(child);
    } else {
        close(child->socket);
    }
    return cause;
}

void child_cancel(struct child *child)
{
    shutdown(child->socket, SHUT_RDWR);
    close(child->socket);
    waitpid(child->pid, NULL, 0);
}
