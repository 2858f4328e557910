#include "record/session.h"

#include "base/output.h"
#include "record/attach/breaks.h"
#include "record/closing.h"
#include "record/handover.h"
#include "record/kernel_events.h"
#include "record/live.h"
#include "record/machine.h"
#include "record/mailbox.h"
#include "record/page_supply.h"
#include "record/truncation.h"
#include "trace/head_start.h"

struct session {
    struct record_options options;
    bool chose_backend;
    struct planner *planner;
    struct trace_file file;
    bool begun;
    struct mailbox *mailbox;
    struct handover *handover;
    struct live *live;
    struct breaks *breaks;
    struct page_supply *page_supply;
    struct head_start *head_start;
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

struct session *session_create(const struct record_options *options, GError **error)
{
    struct session *session = g_new0(struct session, 1);
    session->options = *options;
    session->chose_backend = options->config.backend == BACKEND_AUTO;
    session->file.fd = -1;
    session->planner = planner_create(options, error);
    if (session->planner == NULL || !machine_settle_backend(&session->options.config, error) ||
        !select_kernel_events(session, error)) {
        session_destroy(session);
        return NULL;
    }
    return session;
}

bool session_check(struct session *session, const char *program, const char *const *libraries, GError **error)
{
    return planner_check(session->planner, program, libraries, error);
}

bool session_open(struct session *session, GError **error)
{
    struct trace_config *config = &session->options.config;
    config->options |= planner_options(session->planner);
    if (!trace_file_create(&session->file, &session->options, error)) {
        return false;
    }
    truncation_watch(&session->file);
    if (session->chose_backend && config->backend == BACKEND_MPROTECT) {
        complain("this machine has no memory protection keys, so the slower mprotect backend guards the pages");
    }
    if ((config->options & OPTION_PLANS) != 0) {
        session->mailbox = mailbox_start(&session->file, session->planner);
    }
    session->handover = handover_start(&session->file);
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

bool session_follow(struct session *session, pid_t thread, bool from_exec, GError **error)
{
    return session->kernel_events == NULL || kernel_events_follow(session->kernel_events, thread, from_exec, error);
}

/* These take work off the program's way, which needs a processor to spare. A ring reuses its pages and may overwrite
 * what was sealed, and records of I/O and kernel events come long after their times. */
static void start_helpers(struct session *session)
{
    const struct trace_config *config = &session->options.config;
    if (g_get_num_processors() < 2 || config->ring_size != 0) {
        return;
    }
    session->page_supply = page_supply_start(&session->file);
    if ((config->options & OPTION_IO) == 0 && session->kernel_events == NULL) {
        session->head_start = head_start_create(session->file.path);
    }
}

void session_begin(struct session *session)
{
    session->begun = true;
    if (session->kernel_events != NULL) {
        kernel_events_start(session->kernel_events, session->file.header);
    }
    trace_file_keep(&session->file);
    start_helpers(session);
}

void session_continue(struct session *session)
{
    if (session->breaks != NULL) {
        breaks_continue(session->breaks);
    }
}

static void stop_services(struct session *session)
{
    g_clear_pointer(&session->breaks, breaks_stop);
    g_clear_pointer(&session->mailbox, mailbox_stop);
    g_clear_pointer(&session->handover, handover_stop);
    g_clear_pointer(&session->kernel_events, kernel_events_destroy);
    g_clear_pointer(&session->live, live_stop);
    g_clear_pointer(&session->page_supply, page_supply_stop);
}

static bool check_joined(struct trace_header *trace)
{
    if (trace->newest_process != 0 || trace->full != 0) {
        return true;
    }
    complain("the runtime never started in the program, so nothing was recorded; the program must be dynamically "
             "linked against glibc, get as far as its constructors, and honour LD_PRELOAD");
    trace_remark(trace, REMARK_UNTRACED_CHILD, 0, "The runtime never started in the program, so nothing was recorded.");
    return false;
}

/* False if too little is left to be a trace. */
static bool salvage(struct session *session)
{
    struct trace_header *trace = session->file.header;
    g_clear_pointer(&session->head_start, head_start_destroy);
    if (memcmp(trace->magic, TRACE_MAGIC, sizeof TRACE_MAGIC) == 0) {
        trace_remark(trace, REMARK_DISARMED, 0, "Something cut the trace file short while it was being recorded.");
        return true;
    }
    complain("something emptied %s while it was being recorded, so the trace is lost; name with -o a file that nothing "
             "else writes",
             session->file.path);
    trace_file_finish(&session->file, false);
    return false;
}

bool session_finish(struct session *session, enum session_end end)
{
    stop_services(session);
    struct trace_header *trace = session->file.header;
    if (truncation_end_watch() && !salvage(session)) {
        return false;
    }
    const bool fine = check_joined(trace) && planner_conclude(session->planner, trace);
    trace_file_finish(&session->file, end == SESSION_SOME_STAY);
    return closing_seal_and_report(session->file.path, g_steal_pointer(&session->head_start), &session->options) &&
           fine;
}

void session_destroy(struct session *session)
{
    if (session == NULL) {
        return;
    }
    stop_services(session);
    g_clear_pointer(&session->head_start, head_start_destroy);
    if (!session->begun) {
        trace_file_discard(&session->file);
    }
    trace_file_close(&session->file);
    planner_destroy(session->planner);
    g_free(session);
}
