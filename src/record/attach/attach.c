#include "record/attach/attach.h"

#include "base/output.h"
#include "record/attach/attach_abi.h"
#include "record/attach/loader.h"
#include "record/attach/seccomp.h"
#include "record/attach/watchdog.h"
#include "record/control/control.h"
#include "record/host/machine.h"
#include "record/host/proc.h"
#include "record/host/runtime_library.h"

#include <signal.h>

#define POLL_US (20 * G_TIME_SPAN_MILLISECOND)
#define NS_PER_US 1000
#define US_PER_MS 1000.0

struct attached_process {
    struct target target;
    struct images images;
    char *library_path;
    uint64_t abi_address;
    bool is_recorded;
};

struct attachment {
    struct record_options options;
    char **arguments;
    sigset_t termination_signals;
    struct attached_process *processes; /* the first gives the trace its command and its %p */
    size_t process_count;
    bool lacks_process; /* one could not be attached after all */
    struct session *session;
    struct runtime_library library;
    struct watchdog watchdog;
};

/* Ctrl-Z must not stop us while we hold the target's threads. */
static void take_over_signals(struct attachment *attachment)
{
    static const int termination_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigemptyset(&attachment->termination_signals);
    for (size_t i = 0; i < G_N_ELEMENTS(termination_signals); i++) {
        sigaddset(&attachment->termination_signals, termination_signals[i]);
    }
    sigset_t blocked = attachment->termination_signals;
    sigaddset(&blocked, SIGCHLD);
    sigaddset(&blocked, SIGTSTP);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void process_deinit(struct attached_process *process)
{
    images_deinit(&process->images);
    target_deinit(&process->target);
    g_free(process->library_path);
}

/* A process may have been named before, perhaps by the id of another of its threads. */
static bool add_process(struct attachment *attachment, pid_t id, GError **error)
{
    struct attached_process *process = &attachment->processes[attachment->process_count++];
    *process = (struct attached_process){0};
    if (!target_init(&process->target, id, error)) {
        return false;
    }
    for (const struct attached_process *other = attachment->processes; other != process; other++) {
        if (other->target.pid == process->target.pid) {
            process_deinit(process);
            attachment->process_count--;
            return true;
        }
    }
    if (!images_init(&process->images, &process->target, error)) {
        return false;
    }
    process->abi_address = attach_abi_find(&process->target, &process->images);
    return process->abi_address == 0 || attach_abi_check_idle(&process->target, process->abi_address, error);
}

static bool check_process(const struct attachment *attachment, struct attached_process *process, GError **error)
{
    const struct target *target = &process->target;
    const bool uses_keys = attachment->options.config.backend != BACKEND_MPROTECT && machine_has_pkeys(NULL);
    if (!seccomp_check(target, uses_keys, error)) {
        return false;
    }
    process->library_path = loader_library_path(target, attachment->library.path, error);
    if (process->library_path == NULL) {
        return false;
    }
    /* The trace would hold pids from the target's namespace, which mean other processes in ours. */
    if (!target_shares_namespace(target, "pid")) {
        return fail_with(error,
                         "process %d is in another PID namespace, where its id is %u; run Ichnaea there, with `nsenter "
                         "-a -t %d ichnaea record -p %u ...`",
                         target->pid, thread_own_id(target->pid), target->pid, thread_own_id(target->pid));
    }
    return true;
}

/* Makes every check that needs no change to the processes, and opens the session. */
static bool prepare(struct attachment *attachment, GError **error)
{
    size_t count = 1;
    while (attachment->options.pids[count] != 0) {
        count++;
    }
    attachment->processes = g_new(struct attached_process, count);
    for (size_t i = 0; i < count; i++) {
        if (!add_process(attachment, (pid_t)attachment->options.pids[i], error)) {
            return false;
        }
    }
    const struct attached_process *first = attachment->processes;
    attachment->arguments = target_arguments(&first->target);
    attachment->options.command = (const char *const *)attachment->arguments;
    attachment->options.config.options |= OPTION_ATTACHED;
    attachment->session = session_create(&attachment->options, error);
    g_auto(GStrv) paths = images_paths(&first->images, &first->target);
    if (attachment->session == NULL ||
        !session_check(attachment->session, paths[0], (const char *const *)paths + 1, error)) {
        return false;
    }
    take_over_signals(attachment);
    bool fine = runtime_library_init(&attachment->library, error);
    for (size_t i = 0; fine && i < attachment->process_count; i++) {
        fine = check_process(attachment, &attachment->processes[i], error);
    }
    return fine && session_open(attachment->session, first->library_path, first->target.pid, error);
}

static bool load_runtime(struct attached_process *process, gint64 *loading_us, GError **error)
{
    const struct target *target = &process->target;
    if (!loader_load(target, &process->images, process->library_path, loading_us, error)) {
        return false;
    }
    images_deinit(&process->images);
    if (!images_init(&process->images, target, error)) {
        return false;
    }
    process->abi_address = attach_abi_find(target, &process->images);
    return process->abi_address != 0 ||
           fail_with(error, "process %d did not load the runtime; it may be short of memory", target->pid);
}

static bool start_process(struct attachment *attachment, struct attached_process *process, GError **error)
{
    const bool is_first = process == attachment->processes;
    gint64 loading_us = 0;
    if (process->abi_address == 0 && !load_runtime(process, &loading_us, error)) {
        return false;
    }
    if (is_first) {
        watchdog_init(&attachment->watchdog, session_trace(attachment->session)->path);
    }
    struct attach_job job = {.target = &process->target,
                             .images = &process->images,
                             .session = attachment->session,
                             .abi_address = process->abi_address,
                             .library = process->library_path};
    process->is_recorded = attach_abi_start_recording(&job, error);
    if (process->is_recorded && !attachment->options.quiet) {
        complain("attached to process %d (%u thread%s), which was stopped for %.1f ms; Ctrl-C detaches",
                 process->target.pid, job.threads, job.threads == 1 ? "" : "s",
                 (double)(loading_us + job.stopped_us) / US_PER_MS);
    }
    return process->is_recorded;
}

/* Once the first process is being recorded, a failure with another leaves the trace incomplete but does not end it. */
static bool start_recording(struct attachment *attachment, GError **error)
{
    if (!start_process(attachment, attachment->processes, error)) {
        return false;
    }
    for (size_t i = 1; i < attachment->process_count; i++) {
        g_autoptr(GError) failure = NULL;
        if (!start_process(attachment, &attachment->processes[i], &failure)) {
            g_autofree char *reason = g_strdup_printf("Process %d was named with -p, but was not recorded: %s.",
                                                      attachment->processes[i].target.pid, failure->message);
            complain("%s", failure->message);
            attachment->lacks_process = true;
            trace_report(session_trace(attachment->session)->header, GAP_UNTRACED_CHILD, 0, reason);
        }
    }
    session_begin(attachment->session);
    return true;
}

static bool is_interrupted(const struct attachment *attachment, gint64 wait_us)
{
    return sigtimedwait(&attachment->termination_signals, NULL, &(struct timespec){.tv_nsec = wait_us * NS_PER_US}) > 0;
}

/* Waits for a termination signal or the end of --duration. Returns false if the traced processes have all gone
 * first. */
static bool wait_for_end(const struct attachment *attachment)
{
    const struct trace_file *file = session_trace(attachment->session);
    const gint64 duration = attachment->options.duration_us;
    const gint64 deadline = duration != 0 ? g_get_monotonic_time() + duration : G_MAXINT64;
    while (control_has_processes(file->header, file->mapped_size)) {
        const gint64 left = deadline - g_get_monotonic_time();
        if (left <= 0 || is_interrupted(attachment, MIN(left, POLL_US))) {
            return true;
        }
    }
    return false;
}

static void await_detach(const struct attached_process *process, bool quiet)
{
    const struct target *target = &process->target;
    const gint64 held_us = attach_abi_detach_us(target, process->abi_address);
    if (quiet) {
        return;
    }
    if (held_us >= 0) {
        complain("detached from process %d, which was stopped for %.1f ms", target->pid, (double)held_us / US_PER_MS);
    } else if (target_has_ended(target, POLL_US / G_TIME_SPAN_MILLISECOND)) {
        complain("process %d has ended", target->pid);
    }
}

static enum session_end record_and_detach(const struct attachment *attachment)
{
    const struct trace_file *file = session_trace(attachment->session);
    struct control_outcome outcome = {0};
    if (wait_for_end(attachment)) {
        control_detach(file->header, file->mapped_size, &outcome);
    }
    if (outcome.late + outcome.forbidden > 0) {
        complain("could not yet detach from %u of the traced processes, which are stopped or stuck; each "
                 "detaches when it next runs",
                 outcome.late + outcome.forbidden);
        return SESSION_SOME_STAY;
    }
    for (size_t i = 0; i < attachment->process_count; i++) {
        if (attachment->processes[i].is_recorded) {
            await_detach(&attachment->processes[i], attachment->options.quiet);
        }
    }
    return SESSION_SOME_STAY;
}

bool attach_and_record(const struct record_options *options, struct launch_result *result, GError **error)
{
    struct attachment attachment = {.options = *options, .watchdog = {.pid = -1, .socket = -1}};
    launch_fill_standard_streams();
    const bool started = prepare(&attachment, error) && start_recording(&attachment, error);
    const enum session_end end = started ? record_and_detach(&attachment) : SESSION_ALL_GONE;
    watchdog_deinit(&attachment.watchdog);
    if (started) {
        *result =
            (struct launch_result){.recorded = session_finish(attachment.session, end) && !attachment.lacks_process};
    }
    session_destroy(attachment.session);
    runtime_library_deinit(&attachment.library, false);
    for (size_t i = 0; i < attachment.process_count; i++) {
        process_deinit(&attachment.processes[i]);
    }
    g_free(attachment.processes);
    g_strfreev(attachment.arguments);
    return started;
}
