#include "record/attach/target.h"

#include "base/file_io.h"
#include "kernel/calls.h"
#include "record/host/machine.h"
#include "record/host/proc.h"
#include "record/host/program.h"
#include "symbols/module_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXIT_TIMEOUT_MS 200

char *target_path(const struct target *target, const char *name)
{
    return g_strdup_printf("/proc/%d/%s", target->thread, name);
}

char **target_arguments(const struct target *target)
{
    size_t size = 0;
    g_autofree char *line = proc_read(target->thread, "cmdline", &size, NULL);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    for (size_t at = 0; line != NULL && at < size; at += strlen(line + at) + 1) {
        /* A server that renames itself pads the line with NULs. */
        if (line[at] != '\0') {
            g_strv_builder_add(arguments, line + at);
        }
    }
    return g_strv_builder_end(arguments);
}

bool target_has_io_uring(const struct target *target)
{
    g_autofree char *path = target_path(target, "fd");
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *link = g_build_filename(path, name, NULL);
        g_autofree char *file = g_file_read_link(link, NULL);
        if (g_strcmp0(file, "anon_inode:[io_uring]") == 0) {
            return true;
        }
    }
    return false;
}

bool target_has_ended(const struct target *target, int timeout_ms)
{
    struct pollfd ending = {.fd = target->pidfd, .events = POLLIN};
    return poll(&ending, 1, timeout_ms) > 0;
}

bool target_shares_namespace(const struct target *target, const char *kind)
{
    g_autofree char *theirs = g_strdup_printf("/proc/%d/ns/%s", target->thread, kind);
    g_autofree char *ours = g_strconcat("/proc/self/ns/", kind, NULL);
    struct stat their_status;
    struct stat our_status;
    return stat(theirs, &their_status) != 0 || stat(ours, &our_status) != 0 || their_status.st_ino == our_status.st_ino;
}

bool target_vanished(const struct target *target, GError **error)
{
    if (target_has_ended(target, EXIT_TIMEOUT_MS)) {
        return fail_with(error, "process %d exited while it was being attached", target->pid);
    }
    return fail_with(error, "process %d ran another program while it was being attached; try again", target->pid);
}

bool target_refused(const struct target *target, pid_t tid, GError **error)
{
    const pid_t tracer = (pid_t)thread_status_number(tid, "TracerPid", 10);
    if (tracer != 0) {
        g_autofree char *name = proc_read(tracer, "comm", NULL, NULL);
        return fail_with(error, "process %d is already traced by process %d (%s); detach that debugger or tracer first",
                         target->pid, tracer, name != NULL ? g_strchomp(name) : "gone");
    }
    const uid_t owner = (uid_t)thread_status_number(tid, "Uid", 10);
    if (geteuid() != 0 && owner != geteuid()) {
        return fail_with(error, "no permission to attach to process %d, which belongs to user %u; use sudo",
                         target->pid, owner);
    }
    if (!machine_can_attach(error)) {
        g_prefix_error(error, "no permission to attach to process %d: ", target->pid);
        return false;
    }
    return fail_with(error,
                     "no permission to attach to process %d: it has changed its privileges or is not dumpable, or a "
                     "container forbids ptrace; use sudo, or grant CAP_SYS_PTRACE",
                     target->pid);
}

static bool check_state(const struct target *target, GError **error)
{
    const pid_t tid = target->thread;
    g_autofree char *features = thread_status_field(tid, "x86_Thread_features");
    if (thread_status_number(tid, "TracerPid", 10) != 0) {
        return target_refused(target, tid, error);
    }
    if (thread_state(tid) == 'T') {
        return fail_with(error, "process %d is stopped; continue it first with `kill -CONT %d`", target->pid,
                         target->pid);
    }
    return strstr(features, "shstk") == NULL ||
           fail_with(error, "process %d has a shadow stack; start it with GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK",
                     target->pid);
}

static bool check_image(struct target *target, GError **error)
{
    g_autofree char *executable = target_path(target, "exe");
    g_autofree char *name = g_file_read_link(executable, NULL);
    const int file = open(executable, O_RDONLY | O_CLOEXEC);
    const struct executable examined = executable_examine_elf(file);
    if (file >= 0) {
        close(file);
    }
    target->needs_injection = examined.needs_injection;
    struct module_file *program = module_file_open(executable, NULL, NULL);
    target->is_go = program != NULL && module_file_has_go(program);
    module_file_close(program);
    if (program_check_obstacle(name != NULL ? name : executable, examined, error)) {
        return true;
    }
    g_prefix_error(error, "cannot attach to process %d: ", target->pid);
    return false;
}

static bool open_memory(struct target *target, GError **error)
{
    g_autofree char *path = target_path(target, "mem");
    target->memory = open(path, O_RDWR | O_CLOEXEC);
    const int cause = errno;
    if (thread_status_number(target->thread, "VmSize", 10) == 0 && !target_has_ended(target, EXIT_TIMEOUT_MS)) {
        return fail_with(error, "process %d is a kernel thread, which has no objects to watch", target->pid);
    }
    if (target->memory < 0) {
        return (cause == EACCES || cause == EPERM) && !target_has_ended(target, 0)
                   ? target_refused(target, target->thread, error)
                   : target_vanished(target, error);
    }
    target->auxv.bytes = proc_read(target->thread, "auxv", &target->auxv.size, NULL);
    return target->auxv.bytes != NULL || target_vanished(target, error);
}

bool target_init(struct target *target, pid_t id, GError **error)
{
    *target = (struct target){.pid = (pid_t)thread_status_number(id, "Tgid", 10), .pidfd = -1, .memory = -1};
    target->pidfd = (int)syscall(SYS_pidfd_open, target->pid, 0U);
    if (target->pidfd < 0) {
        return fail_with(error, "there is no process %d; `ps -e` lists the running processes", id);
    }
    if (target->pid == getpid()) {
        return fail_with(error, "process %d is this recorder itself; name another", id);
    }
    g_autoptr(GArray) threads = proc_threads(target->pid);
    if (threads->len == 0) {
        return fail_with(error, "process %d has exited, and is now a zombie", target->pid);
    }
    target->thread = g_array_index(threads, pid_t, 0);
    return open_memory(target, error) && check_image(target, error) && check_state(target, error);
}

void target_deinit(struct target *target)
{
    if (target->memory >= 0) {
        close(target->memory);
    }
    if (target->pidfd >= 0) {
        close(target->pidfd);
    }
    g_free(target->auxv.bytes);
}

bool target_is_there(const struct target *target)
{
    char byte = 0;
    return file_read_at(target->memory, target_auxv(target, AT_RANDOM), &byte, 1);
}

char *target_read_string(const struct target *target, uint64_t address)
{
    char text[PATH_MAX];
    const ssize_t length = pread(target->memory, text, sizeof text, (off_t)address);
    return length > 0 ? g_strndup(text, strnlen(text, (size_t)length)) : g_strdup("");
}

uint64_t target_auxv(const struct target *target, uint64_t type)
{
    return auxv_find(target->auxv, type);
}
