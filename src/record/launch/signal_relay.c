#include "record/launch/signal_relay.h"

#include "kernel/calls.h"
#include "record/host/proc.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define WITNESS_NAME "signal-witness"

void signal_relay_signals(sigset_t *signals)
{
    static const int relayed[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    sigemptyset(signals);
    for (size_t i = 0; i < G_N_ELEMENTS(relayed); i++) {
        sigaddset(signals, relayed[i]);
    }
}

/* Renames the witness. Otherwise a signal sent by name, as by killall, would reach it too, and look like one sent to
 * the group. */
static void rename_process(void)
{
    prctl(PR_SET_NAME, WITNESS_NAME);
    char *arguments = program_invocation_name;
    if (environ[0] > arguments) {
        const size_t size = (size_t)(environ[0] - arguments);
        memset(arguments, 0, size);
        g_strlcpy(arguments, WITNESS_NAME, size);
    }
}

static _Noreturn void run_witness(int socket)
{
    rename_process();
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    int number = 0;
    while (read(STDIN_FILENO, &number, sizeof number) == sizeof number) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        const int seen = sigtimedwait(&asked, NULL, &(struct timespec){0});
        send(STDIN_FILENO, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

void signal_relay_init(struct signal_relay *relay)
{
    *relay = (struct signal_relay){.witness = -1, .witness_socket = -1, .signalled = g_hash_table_new(NULL, NULL)};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return;
    }
    const struct timeval timeout = {.tv_sec = 2};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    /* The witness has no exit signal, so a plain wait ignores it and can tell when the traced children are all gone. */
    relay->witness = (pid_t)syscall(SYS_clone, 0UL, NULL, NULL, NULL, 0UL);
    if (relay->witness == 0) {
        run_witness(ends[1]);
    }
    close(ends[1]);
    relay->witness_socket = ends[0];
}

void signal_relay_deinit(struct signal_relay *relay)
{
    if (relay->witness > 0) {
        kill(relay->witness, SIGKILL);
        waitpid(relay->witness, NULL, (int)__WCLONE);
    }
    if (relay->witness_socket >= 0) {
        close(relay->witness_socket);
    }
    g_hash_table_unref(relay->signalled);
}

static bool went_to_group(const struct signal_relay *relay, const siginfo_t *signal)
{
    int seen = 0;
    if (send(relay->witness_socket, &signal->si_signo, sizeof signal->si_signo, MSG_NOSIGNAL) > 0 &&
        recv(relay->witness_socket, &seen, sizeof seen, 0) == sizeof seen) {
        return seen == signal->si_signo;
    }
    return signal->si_code == SI_KERNEL;
}

/* An unreaped child keeps its pid, so it is safe to signal. */
static bool is_traced_child(pid_t process)
{
    siginfo_t unused;
    return waitid(P_PID, (id_t)process, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void signal_children(GHashTable *signalled, int number, bool group_has_it)
{
    g_autoptr(GArray) processes = proc_processes();
    for (guint i = 0; i < processes->len; i++) {
        const pid_t process = g_array_index(processes, pid_t, i);
        if (group_has_it && getpgid(process) == getpgrp()) {
            g_hash_table_add(signalled, GINT_TO_POINTER(process));
        } else if (is_traced_child(process) && g_hash_table_add(signalled, GINT_TO_POINTER(process))) {
            kill(process, number);
        }
    }
}

void signal_relay_pass(struct signal_relay *relay, const siginfo_t *signal, pid_t program)
{
    const bool group_has_it = went_to_group(relay, signal);
    if (signal->si_signo == SIGINT || signal->si_signo == SIGTERM) {
        relay->termination_signal = signal->si_signo;
        g_hash_table_remove_all(relay->signalled);
        signal_children(relay->signalled, signal->si_signo, group_has_it);
    } else if (program == 0) {
        g_autoptr(GHashTable) signalled = g_hash_table_new(NULL, NULL);
        signal_children(signalled, signal->si_signo, group_has_it);
    } else if (!group_has_it || getpgid(program) != getpgrp()) {
        kill(program, signal->si_signo);
    }
}

void signal_relay_catch_up(struct signal_relay *relay)
{
    if (relay->termination_signal != 0) {
        signal_children(relay->signalled, relay->termination_signal, false);
    }
}
