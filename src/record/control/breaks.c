#include "record/control/breaks.h"

#include "base/futex.h"
#include "base/output.h"
#include "print/event_text.h"
#include "record/control/pid_namespace.h"
#include "record/host/limits.h"
#include "record/host/proc.h"
#include "record/tracefile/meta_list.h"
#include "trace/replay/modules.h"
#include "trace/store/follower.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>

#define TIMEOUT_US (5 * G_TIME_SPAN_SECOND)
#define STOP_AGAIN_TIMEOUT_US G_TIME_SPAN_SECOND
#define POLL_US 20U
#define FOLLOW_US 10000U
#define MOST_STOPS 64U
#define EVENT_SHIFT 8
#define PASS_OUR_SIGNALS "handle SIGSEGV SIGSYS SIGILL SIGFPE nostop noprint pass"

struct breaks {
    const struct trace_file *file;
    struct trace_follower *follower;
    GString *unprinted; /* the breaks that the follower has passed */
    GMutex lock;
    GHashTable *stopped; /* the pids that have ever stopped at a break */
    atomic_bool stopping;
    GThread *thread;
};

/* The thread that is stopped at a break, or 0. */
static pid_t thread_at_break(const struct process_meta *process)
{
    return pid_namespace_translate(process, process->break_tid);
}

/* Polls instead of calling waitpid, since the thread that waits for the program might get the report first. */
static bool await_stop(pid_t tid, struct __ptrace_syscall_info *call)
{
    const gint64 deadline = g_get_monotonic_time() + TIMEOUT_US;
    while (ptrace(PTRACE_GET_SYSCALL_INFO, tid, (void *)sizeof *call, call) < 0) {
        if (g_get_monotonic_time() > deadline || thread_has_ended(tid)) {
            return false;
        }
        g_usleep(POLL_US);
    }
    return true;
}

static void *signal_being_delivered(pid_t tid, const struct __ptrace_syscall_info *call)
{
    siginfo_t info = {0};
    const bool is_signal = call->op == PTRACE_SYSCALL_INFO_NONE && ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 &&
                           info.si_code >> EVENT_SHIFT != PTRACE_EVENT_STOP;
    return (void *)(uintptr_t)(is_signal ? info.si_signo : 0);
}

/* Runs the thread until the runtime's signal handler has returned. The process as a whole is still stopped, so the
 * thread stops again as soon as we detach. */
static bool run_out_of_runtime(const struct process_meta *process, pid_t tid)
{
    struct __ptrace_syscall_info call;
    if (ptrace(PTRACE_SEIZE, tid, NULL, (void *)PTRACE_O_TRACESYSGOOD) != 0 ||
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0 || !await_stop(tid, &call)) {
        return false;
    }
    const bool still_there = thread_at_break(process) == tid;
    bool returning = false;
    bool returned = false;
    for (unsigned stops = 0; still_there && !returned && stops < MOST_STOPS; stops++) {
        if (ptrace(PTRACE_SYSCALL, tid, NULL, signal_being_delivered(tid, &call)) != 0 || !await_stop(tid, &call)) {
            break;
        }
        returned = returning;
        returning = call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == SYS_rt_sigreturn;
    }
    ptrace(PTRACE_DETACH, tid, NULL, signal_being_delivered(tid, &call));
    return returned;
}

/* Each thread of a process stops only when it next runs, which on a busy machine can be long after the first. */
static bool all_threads_are_stopped(pid_t pid)
{
    g_autoptr(GArray) threads = proc_threads(pid);
    for (guint i = 0; i < threads->len; i++) {
        if (strchr("TtXZ", thread_state(g_array_index(threads, pid_t, i))) == NULL) {
            return false;
        }
    }
    return true;
}

/* Says whether the thread is stopped by a signal. Once it has left the break, nothing shows that someone has continued
 * the process, so that wait is the shorter one. */
static bool await_process_stop(const struct process_meta *process, pid_t tid, bool while_at_break)
{
    const pid_t pid = pid_namespace_translate(process, process->pid);
    const gint64 deadline = g_get_monotonic_time() + (while_at_break ? TIMEOUT_US : STOP_AGAIN_TIMEOUT_US);
    while (!all_threads_are_stopped(pid) && g_get_monotonic_time() < deadline &&
           (!while_at_break || thread_at_break(process) == tid)) {
        g_usleep(POLL_US);
    }
    return thread_state(tid) == 'T';
}

static char *gdb_settings(void)
{
    static const char *const places[] = {"ichnaea.gdb", "../share/ichnaea/ichnaea.gdb"};
    g_autofree char *executable = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(executable != NULL ? executable : ".");
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_canonicalize_filename(places[i], folder);
        if (access(path, R_OK) == 0) {
            g_autofree char *word = g_shell_quote(path);
            return g_strconcat("-x ", word, NULL);
        }
    }
    return g_strdup("-ex '" PASS_OUR_SIGNALS "'");
}

/* The settings stop at a function of the runtime's, which gdb cannot find by itself if it was injected. */
static void append_runtime_symbols(GString *out, const struct trace_file *file, uint64_t address)
{
    g_autoptr(GPtrArray) modules = meta_list_modules(file->header, file->mapped_size, 0);
    for (guint i = 0; address != 0 && i < modules->len; i++) {
        const struct module_meta *module = modules->pdata[i];
        g_autofree char *path = g_strndup(module->path, RECORD_SIZE(module->head) - offsetof(struct module_meta, path));
        if (module_path_is_ichnaea(path) && strpbrk(path, "\"\\\n") == NULL) {
            g_autofree char *order =
                g_strdup_printf("with confirm off -- add-symbol-file \"%s\" -o 0x%" PRIx64, path, address);
            g_autofree char *word = g_shell_quote(order);
            text_add(out, " -ex ");
            text_safe(out, word);
            return;
        }
    }
}

/* gdb numbers the threads in the order in which /proc lists them. */
static void append_advice(GString *out, const struct breaks *breaks, const struct process_meta *process, pid_t pid,
                          pid_t tid)
{
    g_autoptr(GArray) threads = proc_threads(pid);
    g_autofree char *settings = gdb_settings();
    g_string_append_printf(out, "ichnaea: process %d is stopped right after that write. To inspect it:\n  gdb -p %d %s",
                           pid, pid, settings);
    append_runtime_symbols(out, breaks->file, process->injected_runtime);
    for (guint i = 1; i < threads->len; i++) {
        if (g_array_index(threads, pid_t, i) == tid) {
            g_string_append_printf(out, " -ex 'thread %u'", i + 1);
        }
    }
    g_string_append_printf(out, "\nTo let it continue:\n  kill -CONT %d\n", pid);
}

static void find_new_breaks(struct breaks *breaks)
{
    const struct event_style style = {.colour = colour_suits(STDERR_FILENO), .stacks = true};
    for (const struct event *event = NULL; (event = trace_follower_next(breaks->follower)) != NULL;) {
        if ((event->flags & EVENT_BREAK) != 0) {
            event_append_text(breaks->unprinted, trace_follower_trace(breaks->follower), event, &style);
        }
    }
}

static void handle_break(struct breaks *breaks, const struct process_meta *process, pid_t tid)
{
    g_autoptr(GString) out = g_string_new(NULL);
    const pid_t pid = pid_namespace_translate(process, process->pid);
    g_mutex_lock(&breaks->lock);
    g_hash_table_add(breaks->stopped, GINT_TO_POINTER(pid));
    g_mutex_unlock(&breaks->lock);
    const bool in_program = await_process_stop(process, tid, true) && run_out_of_runtime(process, tid);
    const bool stopped = await_process_stop(process, tid, false);
    find_new_breaks(breaks);
    g_string_append(out, breaks->unprinted->str);
    g_string_truncate(breaks->unprinted, 0);
    if (stopped) {
        append_advice(out, breaks, process, pid, tid);
    }
    if (stopped && !in_program) {
        text_add(
            out,
            "ptrace is not allowed here, so gdb will show Ichnaea's signal handler above the function that wrote\n");
    }
    fputs(out->str, stderr);
}

static gpointer serve(gpointer data)
{
    struct breaks *breaks = data;
    struct trace_header *trace = breaks->file->header;
    uint32_t handled = 0;
    for (uint32_t seen = trace->doorbell; !breaks->stopping; seen = trace->doorbell) {
        const uint32_t hits = trace->breaks;
        g_autoptr(GPtrArray) processes = hits != handled ? meta_list_processes(trace, breaks->file->mapped_size) : NULL;
        for (guint i = 0; processes != NULL && i < processes->len; i++) {
            const struct process_meta *process = processes->pdata[i];
            const pid_t tid = thread_at_break(process);
            if (tid != 0) {
                handle_break(breaks, process, tid);
            }
        }
        handled = hits;
        /* Chunks are reused only once the follower has read them. */
        if (trace->checkpoint != 0) {
            find_new_breaks(breaks);
        }
        futex_wait_for(&trace->doorbell, seen, FOLLOW_US);
    }
    return NULL;
}

struct breaks *breaks_start(const struct trace_file *file, GError **error)
{
    struct trace_follower *follower = trace_follower_create(file->path, error);
    if (follower == NULL) {
        return NULL;
    }
    struct breaks *breaks = g_new0(struct breaks, 1);
    breaks->file = file;
    breaks->follower = follower;
    breaks->unprinted = g_string_new(NULL);
    breaks->stopped = g_hash_table_new(NULL, NULL);
    g_mutex_init(&breaks->lock);
    breaks->thread = limits_start_thread("breaks", serve, breaks, error);
    if (breaks->thread == NULL) {
        g_clear_pointer(&breaks, breaks_stop);
    }
    return breaks;
}

void breaks_continue(struct breaks *breaks)
{
    g_autoptr(GPtrArray) processes = meta_list_processes(breaks->file->header, breaks->file->mapped_size);
    g_mutex_lock(&breaks->lock);
    for (guint i = 0; i < processes->len; i++) {
        const struct process_meta *process = processes->pdata[i];
        const pid_t pid = process->state == PROCESS_RUNNING ? pid_namespace_translate(process, process->pid) : 0;
        if (thread_state(pid) == 'T' && g_hash_table_contains(breaks->stopped, GINT_TO_POINTER(pid))) {
            kill(pid, SIGCONT);
        }
    }
    g_mutex_unlock(&breaks->lock);
}

void breaks_stop(struct breaks *breaks)
{
    breaks->stopping = true;
    breaks->file->header->doorbell++;
    futex_wake_all(&breaks->file->header->doorbell);
    g_clear_pointer(&breaks->thread, g_thread_join);
    trace_follower_destroy(breaks->follower);
    g_string_free(breaks->unprinted, TRUE);
    g_hash_table_unref(breaks->stopped);
    g_mutex_clear(&breaks->lock);
    g_free(breaks);
}
