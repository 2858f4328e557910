#include "record/control.h"

#include "record/meta_list.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PATIENCE_US (2 * G_TIME_SPAN_SECOND)
#define POLL_US 1000U

static char *read_process_file(pid_t pid, const char *name)
{
    char path[64];
    char *text = NULL;
    g_snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

/* How /proc/PID/maps names the file behind an address of ours: its device and inode, between spaces. Some file
 * systems give other numbers there than they give to stat. */
static char *mapped_file_identity(const void *start)
{
    g_autofree char *maps = read_process_file(getpid(), "maps");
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

/* SIGSYS kills a process without the runtime, and a pid may have passed to one. So the process is pinned first, and
 * must then be seen to map the trace. Returns 0 or an errno. */
static int signal_if_traced(pid_t pid, const char *trace_identity)
{
    const int process = (int)syscall(SYS_pidfd_open, pid, 0U);
    if (process < 0) {
        return errno;
    }
    g_autofree char *maps = read_process_file(pid, "maps");
    int failure = maps == NULL ? EPERM : ESRCH;
    if (maps != NULL && strstr(maps, trace_identity) != NULL) {
        siginfo_t info = {.si_signo = SIGSYS, .si_code = SI_QUEUE};
        info.si_pid = getpid();
        info.si_uid = getuid();
        info.si_value.sival_int = TRACE_CONTROL_SIGNAL_VALUE;
        failure = syscall(SYS_pidfd_send_signal, process, SIGSYS, &info, 0U) == 0 ? 0 : errno;
    }
    close(process);
    return failure;
}

static bool signal_is_pending(pid_t pid)
{
    static const char label[] = "\nShdPnd:";
    g_autofree char *status = read_process_file(pid, "status");
    const char *mask = status == NULL || strstr(status, "\nState:\tZ") != NULL ? NULL : strstr(status, label);
    return mask != NULL && (strtoull(mask + strlen(label), NULL, 16) >> (SIGSYS - 1) & 1) != 0;
}

void control_notify(struct trace_header *trace, size_t mapped_size, struct control_outcome *outcome)
{
    *outcome = (struct control_outcome){0};
    g_autofree char *identity = mapped_file_identity(trace);
    g_autoptr(GPtrArray) processes = meta_list_processes(trace, mapped_size);
    g_autoptr(GArray) signalled = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (guint i = 0; identity != NULL && i < processes->len; i++) {
        const struct process_meta *process = processes->pdata[i];
        const pid_t pid = (pid_t)process->pid;
        if (process->state != PROCESS_RUNNING || pid == getpid() || process->pid == trace->recorder_pid) {
            continue;
        }
        const int failure = signal_if_traced(pid, identity);
        if (failure == 0) {
            g_array_append_val(signalled, pid);
        } else if (failure != ESRCH && failure != EINVAL) {
            outcome->forbidden++;
        }
    }
    const gint64 deadline = g_get_monotonic_time() + PATIENCE_US;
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
    control_notify(trace, mapped_size, outcome);
}

static bool check_running(const char *path, const struct trace_header *header, ssize_t length, GError **error)
{
    if (length < (ssize_t)offsetof(struct trace_header, capacity) ||
        memcmp(header->magic, TRACE_MAGIC, sizeof TRACE_MAGIC) != 0) {
        return fail_with(error, "%s is not a trace", path);
    }
    if (header->layout != LAYOUT_RAW || length != sizeof *header || header->finished != 0) {
        return fail_with(error, "the recording of %s has ended; only a running one can be paused or resumed", path);
    }
    return header->version == TRACE_VERSION ||
           fail_with(error, "%s is being recorded by another version of Ichnaea; use that one", path);
}

static bool control_open_file(const char *path, int fd, bool paused, struct control_outcome *outcome, GError **error)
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
    control_set_paused(trace, size, paused, outcome);
    const bool recorder_lives = trace->recorder_pid != 0 && kill((pid_t)trace->recorder_pid, 0) == 0;
    munmap(trace, size);
    return recorder_lives || outcome->obeyed + outcome->late + outcome->forbidden > 0 ||
           fail_with(error, "the recording of %s has ended: none of its processes is running", path);
}

bool control_file(const char *path, bool paused, struct control_outcome *outcome, GError **error)
{
    const int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        return fail_with(error, "cannot open %s: %s; name the running recording's trace with -i", path,
                         g_strerror(errno));
    }
    const bool done = control_open_file(path, fd, paused, outcome, error);
    close(fd);
    return done;
}
