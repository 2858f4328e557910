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

struct attachment {
    struct record_options options;
    char **arguments;
    sigset_t termination_signals;
    struct target target;
    struct images images;
    struct session *session;
    struct runtime_library library;
    char *library_path;
    struct watchdog watchdog;
    uint64_t abi_address;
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

/* Makes every check that needs no change to the process, and opens the session. */
static bool prepare(struct attachment *attachment, GError **error)
{
    struct target *target = &attachment->target;
    if (!target_init(target, attachment->options.pid, error) || !images_init(&attachment->images, target, error)) {
        return false;
    }
    attachment->abi_address = attach_abi_find(target, &attachment->images);
    if (attachment->abi_address != 0 && !attach_abi_check_idle(target, attachment->abi_address, error)) {
        return false;
    }
    attachment->arguments = target_arguments(target);
    attachment->options.command = (const char *const *)attachment->arguments;
    attachment->options.config.options |= OPTION_ATTACHED;
    attachment->session = session_create(&attachment->options, error);
    g_auto(GStrv) paths = images_paths(&attachment->images, target);
    if (attachment->session == NULL ||
        !session_check(attachment->session, paths[0], (const char *const *)paths + 1, error)) {
        return false;
    }
    take_over_signals(attachment);
    const bool uses_keys = attachment->options.config.backend != BACKEND_MPROTECT && machine_has_pkeys(NULL);
    if (!seccomp_check(target, uses_keys, error) || !runtime_library_init(&attachment->library, error)) {
        return false;
    }
    attachment->library_path = loader_library_path(target, attachment->library.path, error);
    if (attachment->library_path == NULL) {
        return false;
    }
    /* The trace would hold pids from the target's namespace, which mean other processes in ours. */
    if (!target_shares_namespace(target, "pid")) {
        return fail_with(error,
                         "process %d is in another PID namespace, where its id is %u; run Ichnaea there, with `nsenter "
                         "-a -t %d ichnaea record -p %u ...`",
                         target->pid, thread_own_id(target->pid), target->pid, thread_own_id(target->pid));
    }
    return session_open(attachment->session, attachment->library_path, error);
}

static bool load_runtime(struct attachment *attachment, gint64 *loading_us, GError **error)
{
    const struct target *target = &attachment->target;
    if (!loader_load(target, &attachment->images, attachment->library_path, loading_us, error)) {
        return false;
    }
    images_deinit(&attachment->images);
    if (!images_init(&attachment->images, target, error)) {
        return false;
    }
    attachment->abi_address = attach_abi_find(target, &attachment->images);
    return attachment->abi_address != 0 ||
           fail_with(error, "process %d did not load the runtime; it may be short of memory", target->pid);
}

static bool start_recording(struct attachment *attachment, GError **error)
{
    gint64 loading_us = 0;
    if (attachment->abi_address == 0 && !load_runtime(attachment, &loading_us, error)) {
        return false;
    }
    watchdog_init(&attachment->watchdog, session_trace(attachment->session)->path);
    struct attach_job job = {.target = &attachment->target,
                             .images = &attachment->images,
                             .session = attachment->session,
                             .abi_address = attachment->abi_address,
                             .library = attachment->library_path};
    if (!attach_abi_start_recording(&job, error)) {
        return false;
    }
    session_begin(attachment->session);
    if (!attachment->options.quiet) {
        complain("attached to process %d (%u thread%s), which was stopped for %.1f ms; Ctrl-C detaches",
                 attachment->target.pid, job.threads, job.threads == 1 ? "" : "s",
                 (double)(loading_us + job.stopped_us) / US_PER_MS);
    }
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

static enum session_end record_and_detach(const struct attachment *attachment)
{
    const struct trace_file *file = session_trace(attachment->session);
    const struct target *target = &attachment->target;
    struct control_outcome outcome = {0};
    if (wait_for_end(attachment)) {
        control_detach(file->header, file->mapped_size, &outcome);
    }
    if (outcome.late + outcome.forbidden > 0) {
        complain("Ichnaea could not yet detach from %u of the traced processes, which are stopped or stuck; each "
                 "detaches when it next runs",
                 outcome.late + outcome.forbidden);
        return SESSION_SOME_STAY;
    }
    const gint64 held_us = attach_abi_detach_us(target, attachment->abi_address);
    if (attachment->options.quiet) {
        return SESSION_SOME_STAY;
    }
    if (held_us >= 0) {
        complain("detached from process %d, which was stopped for %.1f ms", target->pid, (double)held_us / US_PER_MS);
    } else if (target_has_ended(target, POLL_US / G_TIME_SPAN_MILLISECOND)) {
        complain("process %d has ended", target->pid);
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
        *result = (struct launch_result){.recorded = session_finish(attachment.session, end)};
    }
    session_destroy(attachment.session);
    runtime_library_deinit(&attachment.library, false);
    images_deinit(&attachment.images);
    target_deinit(&attachment.target);
    g_free(attachment.library_path);
    g_strfreev(attachment.arguments);
    return started;
}
