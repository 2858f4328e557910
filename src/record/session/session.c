#include "record/session/session.h"

#include "base/output.h"
#include "record/control/breaks.h"
#include "record/control/control.h"
#include "record/host/limits.h"
#include "record/host/machine.h"
#include "record/host/out_of_memory.h"
#include "record/plan/unarmed_addresses.h"
#include "record/session/descriptor_server.h"
#include "record/session/final_report.h"
#include "record/session/live.h"
#include "record/session/mailbox.h"
#include "record/tracefile/meta_list.h"
#include "record/tracefile/truncation.h"
#include "record/tracepoints/kernel_events.h"
#include "trace/query/deaths.h"
#include "trace/replay/raw_file.h"
#include "trace/store/background_seal.h"
#include "trace/store/open.h"

#include <errno.h>
#include <sys/wait.h>

#define SEALING_MEMORY ((size_t)256 << 20)

struct session {
    struct record_options options;
    char *output; /* what options.output points to, once %p is replaced */
    struct planner *planner;
    struct trace_file file;
    bool begun;
    GHashTable *statuses; /* from wait, by pid */
    int last_status;
    struct exec_follower *exec_follower;
    struct mailbox *mailbox;
    struct descriptor_server *descriptor_server;
    struct live *live;
    struct breaks *breaks;
    struct background_seal *background_seal;
    struct kernel_events *kernel_events;
};

static bool select_kernel_events(struct session *session, GError **error)
{
    if (session->options.kernel_events[0] == NULL) {
        return true;
    }
    session->kernel_events = kernel_events_create(session->options.kernel_events, error);
    g_prefix_error(error, "--kernel: ");
    return session->kernel_events != NULL;
}

static const char *on_out_of_memory(void *data)
{
    struct session *session = data;
    const struct trace_header *trace = session->file.header;
    if (session->begun && (trace->last_object != 0 || trace->last_stack != 0 || trace->finished != 0)) {
        trace_file_keep(&session->file);
        return "ichnaea: what was recorded is in the trace, which `ichnaea seal` can finish\n";
    }
    trace_file_discard(&session->file);
    return "ichnaea: nothing was recorded, so earlier traces stay as they were\n";
}

struct session *session_create(const struct record_options *options, GError **error)
{
    if (!limits_check(error)) {
        return NULL;
    }
    struct session *session = g_new0(struct session, 1);
    session->options = *options;
    session->file.fd = -1;
    session->statuses = g_hash_table_new(NULL, NULL);
    out_of_memory_watch(on_out_of_memory, session);
    session->planner = planner_create(options, error);
    if (session->planner == NULL || !machine_choose_backend(&session->options.config, error) ||
        !select_kernel_events(session, error)) {
        session_destroy(session);
        return NULL;
    }
    return session;
}

/* When memory runs short, the errors from loading a library or reading debug info do not say so, so this adds the
 * hint. */
static void mention_memory_limit(void)
{
    if (limits_memory_limit() != NULL) {
        complain("%s limits memory here, which may be the cause; if so, %s", limits_memory_limit(),
                 limits_remedy(ENOMEM));
    }
}

bool session_check(struct session *session, const char *program, const char *const *libraries, GError **error)
{
    if (planner_check(session->planner, program, libraries, error)) {
        return true;
    }
    mention_memory_limit();
    return false;
}

bool session_open(struct session *session, const char *library, pid_t pid, GError **error)
{
    session->options.output = session->output = trace_file_name(session->options.output, pid);
    struct trace_config *config = &session->options.config;
    config->options |= planner_options(session->planner) | (config->options & OPTION_LOCKS ? OPTION_PLANS : 0);
    if (!trace_file_create(&session->file, &session->options, error)) {
        return false;
    }
    truncation_watch(&session->file);
    session->exec_follower = exec_follower_create(&session->file, library);
    session->mailbox = mailbox_start(&session->file, session->planner, session->exec_follower, error);
    if (session->mailbox == NULL) {
        return false;
    }
    if (!descriptor_server_start(&session->descriptor_server, &session->file, error) ||
        (session->kernel_events != NULL && !kernel_events_prepare(session->kernel_events, error))) {
        return false;
    }
    if (session->options.breaks[0] != NULL) {
        session->breaks = breaks_start(&session->file, error);
        if (session->breaks == NULL) {
            return false;
        }
    }
    if (session->options.live) {
        session->live = live_start(session->file.path, error);
        return session->live != NULL;
    }
    return true;
}

const struct trace_file *session_trace(const struct session *session)
{
    return &session->file;
}

struct exec_follower *session_exec_follower(const struct session *session)
{
    return session->exec_follower;
}

bool session_follow(struct session *session, pid_t thread, bool from_exec, GError **error)
{
    return session->kernel_events == NULL || kernel_events_follow(session->kernel_events, thread, from_exec, error);
}

/* A ring reuses its chunks by itself. With little memory, sealing waits for the end, when running out does less harm.
 */
static void start_sealing(struct session *session)
{
    const struct trace_file *file = &session->file;
    if (session->options.config.ring_size == 0 &&
        (limits_memory_limit() == NULL || limits_have_spare_memory(SEALING_MEMORY))) {
        session->background_seal = background_seal_create(file->path, file->fd, file->header, file->mapped_size);
    }
}

void session_begin(struct session *session)
{
    session->begun = true;
    if (session->kernel_events != NULL) {
        kernel_events_start(session->kernel_events, session->file.header);
    }
    start_sealing(session);
}

void session_note_end(struct session *session, pid_t pid, int status)
{
    session->last_status = status;
    g_hash_table_insert(session->statuses, GINT_TO_POINTER(pid), GINT_TO_POINTER(status));
}

void session_continue(struct session *session)
{
    if (session->breaks != NULL) {
        breaks_continue(session->breaks);
    }
}

static void stop_services(struct session *session)
{
    if (session->background_seal != NULL) {
        background_seal_stop(session->background_seal);
    }
    g_clear_pointer(&session->breaks, breaks_stop);
    g_clear_pointer(&session->mailbox, mailbox_stop);
    g_clear_pointer(&session->exec_follower, exec_follower_destroy);
    g_clear_pointer(&session->descriptor_server, descriptor_server_stop);
    g_clear_pointer(&session->kernel_events, kernel_events_destroy);
    g_clear_pointer(&session->live, live_stop);
}

/* Copies wait statuses into the trace. Only a parent sees a death by SIGKILL, or the end of a process that was no
 * longer traced. */
static void record_ends(const struct session *session)
{
    g_autoptr(GPtrArray) processes = meta_list_processes(session->file.header, session->file.mapped_size);
    for (guint i = processes->len; i-- > 0;) {
        struct process_meta *process = processes->pdata[i];
        gpointer value = NULL;
        if (!g_hash_table_steal_extended(session->statuses, GUINT_TO_POINTER(process->pid), NULL, &value)) {
            continue;
        }
        const int status = GPOINTER_TO_INT(value);
        if (WIFEXITED(status) && RECORD_SIZE(process->head) >= sizeof *process) {
            process->exit_status = (uint8_t)WEXITSTATUS(status);
            process->has_exit_status = 1;
        }
        if (WIFSIGNALED(status) && process->state != PROCESS_CRASHED && process->state != PROCESS_EXITED) {
            process->signal = (uint16_t)WTERMSIG(status);
        } else if (process->state == PROCESS_RUNNING) {
            process->state = PROCESS_EXITED;
        }
    }
}

static bool check_runtime_started(const struct session *session)
{
    struct trace_header *trace = session->file.header;
    if (trace->newest_process != 0 || trace->full != 0) {
        return true;
    }
    if (WIFSIGNALED(session->last_status)) {
        g_autofree char *name = signal_name(WTERMSIG(session->last_status));
        complain("the program died of %s while it was being loaded, so the runtime never started", name);
    } else {
        complain("the runtime never started in the program, so nothing was recorded; a dynamically linked program must "
                 "get as far as its constructors, and honour LD_PRELOAD");
    }
    trace_report(trace, GAP_UNTRACED_CHILD, 0, "The runtime never started in the program, so nothing was recorded.");
    return false;
}

/* The program may have failed only because it is traced. */
static void note_shared_limit(const struct session *session)
{
    if (limits_memory_limit() != NULL && session->last_status != 0) {
        g_autofree char *text =
            g_strdup_printf("The program failed under %s, and had less memory than it has natively, "
                            "since tracing counts towards that limit.",
                            limits_memory_limit());
        trace_report(session->file.header, NOTICE_BEHAVIOUR, 0, text);
    }
}

static bool check_all_found(const struct session *session)
{
    const struct trace_file *file = &session->file;
    const bool has_names = planner_report_missing(session->planner, file->header);
    return unarmed_addresses_report(file->header, session->options.pids != NULL) && has_names;
}

static bool check_memory(const struct trace_header *trace)
{
    if (limits_memory_limit() == NULL || trace->last_object != 0 || !trace_has_diagnostic(trace, GAP_NOT_ARMED)) {
        return true;
    }
    complain("no object could be watched; the program may have left no memory for the runtime");
    return false;
}

/* A writer cannot tell a page beyond the end of the file from one for which the disk has no room. */
static void withdraw_full_disk(struct trace_header *trace)
{
    for (size_t i = 0; i < TRACE_DIAGNOSTIC_SLOTS; i++) {
        if (trace->diagnostics[i].code == GAP_DISK_FULL) {
            trace->diagnostics[i].code = DIAGNOSTIC_NONE;
        }
    }
}

/* Reports that the file was truncated. Returns false if what is left is no longer a trace. */
static bool handle_truncation(struct session *session)
{
    struct trace_header *trace = session->file.header;
    g_clear_pointer(&session->background_seal, background_seal_destroy);
    if (memcmp(trace->magic, TRACE_MAGIC, sizeof TRACE_MAGIC) == 0) {
        withdraw_full_disk(trace);
        trace_report(trace, GAP_DISARMED, 0, "Something cut the trace file short while it was being recorded.");
        return true;
    }
    complain("something emptied %s while it was being recorded, so the trace is lost; use -o to name a file that "
             "nothing else writes",
             session->file.path);
    trace_file_finish(&session->file, false);
    return false;
}

static void restore_predecessor(struct session *session)
{
    const bool has_predecessor = rotation_has_predecessor(&session->file.rotation);
    if (trace_file_discard(&session->file) && has_predecessor) {
        complain("nothing was recorded, so %s is still the trace of an earlier run", session->options.output);
    }
}

bool session_finish(struct session *session, enum session_end end)
{
    stop_services(session);
    struct trace_file *file = &session->file;
    if (truncation_end_watch() && !handle_truncation(session)) {
        restore_predecessor(session);
        return false;
    }
    record_ends(session);
    note_shared_limit(session);
    if (end == SESSION_SOME_STAY) {
        control_mark_survivors(file->header, file->mapped_size);
    }
    const bool fine = check_runtime_started(session) && check_all_found(session) && check_memory(file->header);
    if (!fine || trace_has_diagnostic(file->header, GAP_NOT_ARMED)) {
        mention_memory_limit();
    }
    file->header->unfinished_tasks = 0;
    trace_file_finish(file, end == SESSION_SOME_STAY);
    if (!fine && rotation_has_predecessor(&file->rotation) && trace_file_is_empty(file->path)) {
        final_report_print_deaths(file->path);
        restore_predecessor(session);
        return false;
    }
    const struct final_report report = {.path = file->path,
                                        .options = &session->options,
                                        .has_predecessor = rotation_has_predecessor(&file->rotation),
                                        .replaced_empty_trace = file->rotation.displaced_from == file->path};
    trace_file_keep(file);
    if (limits_memory_limit() != NULL) {
        g_clear_pointer(&session->planner, planner_destroy);
    }
    return final_report_seal_and_print(&report, g_steal_pointer(&session->background_seal)) && fine;
}

void session_destroy(struct session *session)
{
    if (session == NULL) {
        return;
    }
    stop_services(session);
    g_clear_pointer(&session->background_seal, background_seal_destroy);
    out_of_memory_end_watch();
    if (!session->begun) {
        trace_file_discard(&session->file);
    }
    trace_file_close(&session->file);
    planner_destroy(session->planner);
    g_hash_table_unref(session->statuses);
    g_free(session->output);
    g_free(session);
}
