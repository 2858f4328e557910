#include "record/launch/launch.h"

#include "base/output.h"
#include "record/control/control.h"
#include "record/host/proc.h"
#include "record/host/runtime_library.h"
#include "record/launch/child.h"
#include "record/launch/signal_relay.h"
#include "record/session/session.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIGNAL_STATUS_BASE 128
/* No signal tells a subreaper that it has adopted an orphan, so we poll at this interval. Processes that outlive the
 * program by this long are reported as daemons. */
#define DAEMON_POLL_NS 200000000L
#define SUPERVISOR_POLL_NS 50000000L
#define KILL_POLL_US 1000
#define STOP_POLL_US 50

struct launch {
    const struct record_options *options;
    struct native_signals native_signals;
    sigset_t awaited;
    struct session *session;
    struct program program;
    struct runtime_library library;
    struct child child;
    struct signal_relay relay;
    bool program_ended;
    int status;
    int signal;
};

void launch_fill_standard_streams(void)
{
    int fd = -1;
    do {
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    } while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0) {
        close(fd);
    }
}

/* Drops our copies of standard input and output, so that the other end of a pipe sees it when the program closes its
 * own. */
static void leave_streams_to_program(void)
{
    const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null >= 0) {
        dup2(null, STDIN_FILENO);
        dup2(null, STDOUT_FILENO);
        close(null);
    }
}

static void take_over_signals(struct launch *launch)
{
    signal_relay_signals(&launch->awaited);
    sigaddset(&launch->awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &launch->awaited, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static bool start(struct launch *launch, GError **error)
{
    const struct child_config config = {
        .program = &launch->program,
        .arguments = launch->options->command,
        .runtime_path = launch->library.path,
        .signals = &launch->native_signals,
    };
    prctl(PR_SET_CHILD_SUBREAPER, 1UL);
    if (!child_fork(&launch->child, &config, error)) {
        return false;
    }
    if (!session_open(launch->session, launch->library.path, launch->child.pid, error) ||
        !session_follow(launch->session, launch->child.pid, true, error) ||
        (launch->program.needs_injection &&
         !exec_follower_follow_child(session_exec_follower(launch->session), launch->child.pid, error))) {
        child_cancel(&launch->child);
        return false;
    }
    signal_relay_init(&launch->relay);
    const int cause = child_release(&launch->child, session_trace(launch->session)->path);
    if (cause != 0) {
        signal_relay_deinit(&launch->relay);
        return program_exec_failed(&launch->program, launch->options->command[0], cause, error);
    }
    leave_streams_to_program();
    session_begin(launch->session);
    return true;
}

/* Reaps the children that have ended. Returns false once no child is left. */
static bool reap(struct launch *launch)
{
    siginfo_t change = {0};
    while (waitid(P_ALL, 0, &change, WEXITED | WNOHANG | WNOWAIT) == 0) {
        const pid_t ended = change.si_pid;
        int status = 0;
        if (ended == 0) {
            return true;
        }
        /* Every thread of ours sees the ptrace stops for which another is waiting. */
        if (change.si_code == CLD_TRAPPED && exec_follower_is_busy(session_exec_follower(launch->session))) {
            g_usleep(STOP_POLL_US);
            continue;
        }
        if (waitpid(ended, &status, WNOHANG) <= 0 || WIFSTOPPED(status)) {
            continue;
        }
        session_note_end(launch->session, ended, status);
        if (ended == launch->child.pid && !launch->program_ended) {
            launch->program_ended = true;
            launch->status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS_BASE + WTERMSIG(status);
            launch->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        }
    }
    return false;
}

static enum session_end leave_daemons(const struct launch *launch)
{
    const struct trace_file *trace = session_trace(launch->session);
    struct control_outcome unused;
    trace_report(trace->header, GAP_DISARMED, 0, "The recording was ended while daemons were still running.");
    control_set_paused(trace->header, trace->mapped_size, true, &unused);
    trace->header->full = 1;
    return SESSION_SOME_STAY;
}

static enum session_end wait_for_all(struct launch *launch)
{
    static const struct timespec poll_interval = {.tv_nsec = DAEMON_POLL_NS};
    bool announced = false;
    bool interrupted = false;
    while (reap(launch)) {
        if (launch->program_ended) {
            signal_relay_catch_up(&launch->relay);
        }
        const bool polling = launch->program_ended && (!announced || launch->relay.termination_signal != 0);
        siginfo_t signal;
        const int number = sigtimedwait(&launch->awaited, &signal, polling ? &poll_interval : NULL);
        if (number < 0 && polling && !announced) {
            complain("%s has ended; waiting for the daemons that it left. Ctrl-C interrupts them, and a second "
                     "Ctrl-C ends the recording without them",
                     launch->options->command[0]);
            announced = true;
        } else if (number == SIGINT && interrupted) {
            return leave_daemons(launch);
        } else if (number > 0 && number != SIGCHLD) {
            interrupted = number == SIGINT && announced;
            signal_relay_pass(&launch->relay, &signal, launch->program_ended ? 0 : launch->child.pid);
            if (number == SIGINT || number == SIGTERM) {
                session_continue(launch->session);
            }
        }
    }
    return SESSION_ALL_GONE;
}

/* Their own children then become ours. An unreaped child keeps its pid, so it is safe to signal. */
static void kill_children(void)
{
    g_autoptr(GArray) processes = proc_processes();
    for (guint i = 0; i < processes->len; i++) {
        const pid_t process = g_array_index(processes, pid_t, i);
        siginfo_t unused;
        if (waitid(P_PID, (id_t)process, &unused, WEXITED | WNOHANG | WNOWAIT) == 0) {
            kill(process, SIGKILL);
        }
    }
    g_usleep(KILL_POLL_US);
}

void launch_kill_descendants(void)
{
    for (pid_t ended = 0; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended == 0) {
            kill_children();
        }
    }
}

static enum session_end supervise(struct launch *launch, const struct launch_supervisor *supervisor)
{
    static const struct timespec poll_interval = {.tv_nsec = SUPERVISOR_POLL_NS};
    const struct trace_file *trace = session_trace(launch->session);
    bool ending = false;
    while (reap(launch)) {
        if (ending) {
            kill_children();
            continue;
        }
        const int number = sigtimedwait(&launch->awaited, NULL, &poll_interval);
        ending = supervisor->wants_end(supervisor->data, trace->header, trace->mapped_size,
                                       number > 0 && number != SIGCHLD ? number : 0);
    }
    supervisor->ended(supervisor->data, trace->header);
    return SESSION_ALL_GONE;
}

static bool prepare(struct launch *launch, GError **error)
{
    launch->session = session_create(launch->options, error);
    if (launch->session == NULL || !program_init(&launch->program, launch->options->command[0], error) ||
        !session_check(launch->session, launch->program.image, NULL, error)) {
        return false;
    }
    take_over_signals(launch);
    return runtime_library_init(&launch->library, error);
}

bool launch_and_record(const struct record_options *options, struct launch_result *result, GError **error)
{
    return launch_and_supervise(options, NULL, result, error);
}

bool launch_and_supervise(const struct record_options *options, const struct launch_supervisor *supervisor,
                          struct launch_result *result, GError **error)
{
    struct launch launch = {.options = options};
    native_signals_save(&launch.native_signals);
    launch_fill_standard_streams();

    enum session_end end = SESSION_ALL_GONE;
    const bool started = prepare(&launch, error) && start(&launch, error);
    if (started) {
        end = supervisor != NULL ? supervise(&launch, supervisor) : wait_for_all(&launch);
        signal_relay_deinit(&launch.relay);
        result->status = launch.status;
        result->signal = launch.signal;
        result->recorded = session_finish(launch.session, end);
    }
    session_destroy(launch.session);
    runtime_library_deinit(&launch.library, end == SESSION_SOME_STAY);
    program_deinit(&launch.program);
    return started;
}
