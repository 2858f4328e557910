#include "record/control/control.h"

#include "kernel/calls.h"
#include "record/control/pid_namespace.h"
#include "record/host/proc.h"
#include "record/tracefile/meta_list.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define TIMEOUT_US (2 * G_TIME_SPAN_SECOND)
#define POLL_US 1000U
#define DETACH_TIMEOUT_US (5 * G_TIME_SPAN_SECOND)
#define RESEND_US (20 * G_TIME_SPAN_MILLISECOND)

/* The text of the process's maps file: NULL if we may not read it, and empty if the process has gone. It is read
 * through a live thread, since a main thread that has ended shows no mappings. */
static char *read_maps(pid_t pid)
{
    g_autoptr(GArray) threads = proc_threads(pid);
    if (threads->len == 0) {
        return g_strdup("");
    }
    g_autoptr(GError) error = NULL;
    char *maps = proc_read(g_array_index(threads, pid_t, 0), "maps", NULL, &error);
    return maps != NULL || error->code == G_FILE_ERROR_ACCES || error->code == G_FILE_ERROR_PERM ? maps : g_strdup("");
}

/* How /proc/PID/maps names the file behind an address of ours: its device and inode, between spaces. Some file
 * systems give other numbers there than they give to stat. */
static char *mapped_file_identity(const void *start)
{
    g_autofree char *maps = proc_read(getpid(), "maps", NULL, NULL);
    g_autofree char *range = g_strdup_printf("\n%08lx-", (unsigned long)start);
    const char *line = maps == NULL ? NULL : strstr(maps, range);
    if (line == NULL) {
        return NULL;
    }
    enum { DEVICE_FIELD = 3, INODE_FIELD = 4, FIELDS = 6 };
    g_auto(GStrv) fields = g_strsplit(line, " ", FIELDS);
    return g_strv_length(fields) == FIELDS ? g_strdup_printf(" %s %s ", fields[DEVICE_FIELD], fields[INODE_FIELD])
                                           : NULL;
}

/* SIGSYS kills a process that lacks the runtime, and the pid may have been reused by one. So we first take a pidfd, and
 * then check that the process maps the trace. Returns 0 or an errno. */
static int signal_if_traced(struct trace_header *trace, const struct process_meta *meta, const char *trace_identity)
{
    const pid_t pid = pid_namespace_translate(meta, meta->pid);
    const int process = (int)syscall(SYS_pidfd_open, pid, 0U);
    if (process < 0) {
        return errno;
    }
    g_autofree char *maps = read_maps(pid);
    int failure = maps == NULL ? EPERM : ESRCH;
    if (maps != NULL && strstr(maps, trace_identity) != NULL) {
        siginfo_t info = {.si_signo = SIGSYS, .si_code = SI_QUEUE};
        info.si_pid = getpid();
        info.si_uid = getuid();
        info.si_value.sival_int = TRACE_CONTROL_SIGNAL_VALUE;
        trace->control_senders++;
        if (meta->state == PROCESS_RUNNING) {
            failure = syscall(SYS_pidfd_send_signal, process, SIGSYS, &info, 0U) == 0 ? 0 : errno;
        }
        trace->control_senders--;
    }
    close(process);
    return failure;
}

static bool signal_is_pending(pid_t pid)
{
    return (thread_status_number(pid, "ShdPnd", 16) >> (SIGSYS - 1) & 1) != 0 && thread_state(pid) != 'Z';
}

/* Signals every running process of the trace to reread the header, and waits briefly until each has taken the
 * signal. */
static void control_notify(struct trace_header *trace, size_t mapped_size, struct control_outcome *outcome)
{
    *outcome = (struct control_outcome){0};
    g_autofree char *identity = mapped_file_identity(trace);
    g_autoptr(GPtrArray) processes = meta_list_processes(trace, mapped_size);
    g_autoptr(GArray) signalled = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (guint i = 0; identity != NULL && i < processes->len; i++) {
        const struct process_meta *process = processes->pdata[i];
        const pid_t pid = process->state == PROCESS_RUNNING ? pid_namespace_translate(process, process->pid) : 0;
        if (pid == 0 || pid == getpid() || pid == (pid_t)trace->recorder_pid) {
            continue;
        }
        const int failure = signal_if_traced(trace, process, identity);
        if (failure == 0) {
            g_array_append_val(signalled, pid);
        } else if (failure != ESRCH && failure != EINVAL) {
            outcome->forbidden++;
        }
    }
    const gint64 deadline = g_get_monotonic_time() + TIMEOUT_US;
    for (guint i = 0; i < signalled->len; i++) {
        bool pending = true;
        while ((pending = signal_is_pending(g_array_index(signalled, pid_t, i))) && g_get_monotonic_time() < deadline) {
            g_usleep(POLL_US);
        }
        *(pending ? &outcome->late : &outcome->obeyed) += 1;
    }
}

void control_set_paused(struct trace_header *trace, size_t mapped_size, bool paused, struct control_outcome *outcome)
{
    trace->paused = paused;
    trace->pause_requests++;
    control_notify(trace, mapped_size, outcome);
}

/* Whether the process may still write to the trace. One that is in exec counts although it does not map the trace,
 * since the new program may yet do so. */
static bool is_traced(const struct process_meta *process, const char *identity)
{
    const uint32_t state = process->state;
    if (state != PROCESS_RUNNING && state != PROCESS_EXECING) {
        return false;
    }
    const pid_t pid = pid_namespace_translate(process, process->pid);
    g_autofree char *maps = read_maps(pid);
    if (maps == NULL || identity == NULL || strstr(maps, identity) != NULL) {
        return thread_state(pid) != 'X';
    }
    return maps[0] != '\0' && process->state != PROCESS_RUNNING && process->state != PROCESS_DETACHED;
}

/* Counts the traced processes, up to `most`, and signals them if asked to. A process that joins during the count keeps
 * the result from being 0. */
static unsigned count_processes(struct trace_header *trace, size_t mapped_size, unsigned most, bool signal)
{
    g_autofree char *identity = mapped_file_identity(trace);
    const uint64_t newest = trace->newest_process;
    g_autoptr(GPtrArray) processes = meta_list_processes(trace, mapped_size);
    unsigned count = 0;
    for (guint i = 0; i < processes->len && count < most; i++) {
        if (is_traced(processes->pdata[i], identity)) {
            count++;
            if (signal && identity != NULL) {
                signal_if_traced(trace, processes->pdata[i], identity);
            }
        }
    }
    return count + (count == 0 && newest != trace->newest_process);
}

void control_mark_survivors(struct trace_header *trace, size_t mapped_size)
{
    g_autofree char *identity = mapped_file_identity(trace);
    g_autoptr(GPtrArray) processes = meta_list_processes(trace, mapped_size);
    for (guint i = 0; i < processes->len; i++) {
        struct process_meta *process = processes->pdata[i];
        process->outlived = process->state == PROCESS_RUNNING && is_traced(process, identity);
    }
}

bool control_has_processes(struct trace_header *trace, size_t mapped_size)
{
    if (count_processes(trace, mapped_size, 1, false) != 0) {
        return true;
    }
    /* A new child may not have added itself to the list yet. */
    g_usleep(trace->processes != 0 ? RESEND_US * 5 : 0);
    return count_processes(trace, mapped_size, 1, false) != 0;
}

void control_detach(struct trace_header *trace, size_t mapped_size, struct control_outcome *outcome)
{
    trace->detach = 1;
    const unsigned asked = count_processes(trace, mapped_size, UINT_MAX, true);
    const gint64 deadline = g_get_monotonic_time() + DETACH_TIMEOUT_US;
    gint64 resend_at = g_get_monotonic_time() + RESEND_US;
    while (control_has_processes(trace, mapped_size) && g_get_monotonic_time() < deadline) {
        g_usleep(POLL_US);
        if (g_get_monotonic_time() > resend_at) {
            count_processes(trace, mapped_size, UINT_MAX, true);
            resend_at = g_get_monotonic_time() + RESEND_US;
        }
    }
    const unsigned left = count_processes(trace, mapped_size, UINT_MAX, false);
    *outcome = (struct control_outcome){.obeyed = asked - MIN(asked, left), .late = left};
}

static bool check_running(const char *path, const struct trace_header *header, ssize_t length, GError **error)
{
    if (length < (ssize_t)offsetof(struct trace_header, capacity) ||
        memcmp(header->magic, TRACE_MAGIC, sizeof TRACE_MAGIC) != 0) {
        return fail_with(error, "%s is not a trace", path);
    }
    if (header->layout != LAYOUT_RAW || length != sizeof *header || header->finished != 0) {
        return fail_with(error, "the recording of %s has ended; only a running one can be controlled", path);
    }
    return trace_version_is_known(header->version, header->layout) ||
           fail_with(error, "%s is being recorded by another version of Ichnaea; control it with that version", path);
}

static bool control_open_file(const char *path, int fd, enum control_action action, struct control_outcome *outcome,
                              GError **error)
{
    g_autofree struct trace_header *start = NULL;
    if (posix_memalign((void **)&start, _Alignof(struct trace_header), sizeof *start) != 0) {
        return fail_with(error, "out of memory");
    }
    if (!check_running(path, start, read(fd, start, sizeof *start), error)) {
        return false;
    }
    const size_t size = (size_t)lseek(fd, 0, SEEK_END);
    struct trace_header *trace = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (trace == MAP_FAILED) {
        return fail_with(error, "cannot map %s: %s", path, g_strerror(errno));
    }
    if (action == CONTROL_DETACH) {
        control_detach(trace, size, outcome);
    } else {
        control_set_paused(trace, size, action == CONTROL_PAUSE, outcome);
    }
    const bool recorder_lives = !thread_has_ended((pid_t)trace->recorder_pid);
    if (action == CONTROL_DETACH && !recorder_lives && outcome->late == 0) {
        trace->finished = 1;
    }
    munmap(trace, size);
    return recorder_lives || outcome->obeyed + outcome->late + outcome->forbidden > 0 ||
           fail_with(error, "the recording of %s has ended: none of its processes is running", path);
}

bool control_file(const char *path, enum control_action action, struct control_outcome *outcome, GError **error)
{
    const int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        return fail_with(error, "cannot open %s: %s; name the running recording's trace with -i", path,
                         g_strerror(errno));
    }
    const bool done = control_open_file(path, fd, action, outcome, error);
    close(fd);
    return done;
}
