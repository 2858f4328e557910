#include "record/attach/loader.h"

#include "base/file_io.h"
#include "kernel/calls.h"
#include "record/attach/freeze.h"
#include "record/attach/injected_loader.h"
#include "record/attach/restore_frame.h"
#include "record/attach/safe_point.h"
#include "record/host/proc.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define TIMEOUT_US (20 * G_TIME_SPAN_SECOND)

_Static_assert(offsetof(struct injected_arguments, restore_frame) == ARGUMENT_RESTORE_FRAME &&
                   offsetof(struct injected_arguments, path) == ARGUMENT_PATH &&
                   INJECTED_ARGUMENTS + sizeof(struct injected_arguments) <= INJECTED_STACK,
               "injected_loader.h is out of date");

struct loading {
    const struct target *target;
    struct tracee tracee;
    struct injected_arguments arguments;
    gint64 deadline;
    char *failure;
};

char *loader_library_path(const struct target *target, const char *path, GError **error)
{
    g_autofree char *root = target_path(target, "root");
    g_autofree char *theirs = g_strconcat(root, path, NULL);
    g_autofree char *our_root = g_strdup_printf("/proc/%d/root", getpid());
    g_autofree char *our_root_for_them = g_strconcat(root, our_root, NULL);
    struct stat wanted;
    struct stat seen;
    if (target->needs_injection || (stat(path, &wanted) == 0 && stat(theirs, &seen) == 0 &&
                                    wanted.st_dev == seen.st_dev && wanted.st_ino == seen.st_ino)) {
        return g_strdup(path);
    }
    const bool shares_pids = target_shares_namespace(target, "pid");
    const bool sees_our_root = shares_pids && lstat(our_root_for_them, &seen) == 0;
    const uid_t user = (uid_t)thread_status_number(target->thread, "Uid", 10);
    if (sees_our_root && user == geteuid()) {
        return g_strconcat(our_root, path, NULL);
    }
    g_autofree char *remedy =
        sees_our_root
            ? g_strdup_printf(
                  "run Ichnaea as user %u, like that process, or bind-mount the file there at the same path", user)
        : shares_pids ? g_strdup("bind-mount the file there at the same path")
                      : g_strdup_printf("install Ichnaea there, and run `nsenter -a -t %d ichnaea record -p %u ...`",
                                        target->pid, thread_own_id(target->pid));
    fail_with(error, "process %d is in another mount namespace or root folder, from which it cannot reach %s; %s",
              target->pid, path, remedy);
    return NULL;
}

static bool run_to_call(struct loading *loading, struct user_regs_struct *regs)
{
    return tracee_run_to_call(&loading->tracee, loading->target, loading->deadline, regs);
}

/* Maps the injected code, and runs it until it has unmapped itself. On success the thread is left at the return from a
 * system call. */
static bool run_injected_loader(struct loading *loading)
{
    const struct target *target = loading->target;
    struct user_regs_struct regs = loading->tracee.regs;
    regs.rip = loading->arguments.syscall_and_return;
    regs.rsp = loading->arguments.restore_frame;
    regs.rax = SYS_mmap;
    regs.rdi = 0;
    regs.rsi = INJECTED_SIZE;
    regs.rdx = PROT_READ | PROT_EXEC;
    regs.r10 = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    regs.r8 = UINT64_MAX;
    regs.r9 = 0;
    if (!tracee_redirect(&loading->tracee, &regs) || !run_to_call(loading, &regs) || !run_to_call(loading, &regs)) {
        return false;
    }
    const uint64_t code = regs.rax;
    if ((int64_t)code < 0) {
        loading->failure = g_strdup_printf("it cannot map code: %s", g_strerror((int)-(int64_t)code));
        return true;
    }
    regs.rip = code;
    if (!file_write_at(target->memory, code, injected_code, (size_t)(injected_code_end - injected_code)) ||
        !file_write_at(target->memory, code + INJECTED_ARGUMENTS, &loading->arguments, sizeof loading->arguments)) {
        loading->failure = g_strdup("the kernel forbids writing to its code (proc_mem.force_override)");
        return true;
    }
    bool running = tracee_redirect(&loading->tracee, &regs);
    while (running && (regs.orig_rax != SYS_munmap || regs.rdi != code)) {
        running = run_to_call(loading, &regs);
    }
    if (running && regs.rdx != 0) {
        loading->failure = target_read_string(target, regs.rdx);
    }
    return running && run_to_call(loading, &regs);
}

static bool load_on_thread(struct loading *loading, uint64_t restorer, GError **error)
{
    const struct target *target = loading->target;
    struct restore_frame restore;
    const bool ready = restore_frame_init(&restore, target, &loading->tracee, restorer);
    loading->arguments.restore_frame = restore.stack_pointer;
    loading->deadline = g_get_monotonic_time() + TIMEOUT_US;
    const bool ran = ready && run_injected_loader(loading);
    if (ran || !ready) {
        restore_frame_bypass(&restore, &loading->tracee);
    }
    restore_frame_deinit(&restore);
    if (loading->tracee.state == TRACEE_RUNNING) {
        return fail_with(error,
                         "thread %d waited too long for a lock inside malloc or the dynamic linker, and will carry on "
                         "normally once it gets the lock; try again later",
                         loading->tracee.tid);
    }
    if (!ready && !target_has_ended(target, 0)) {
        return fail_with(error, "thread %d has no room left on its stack; try again", loading->tracee.tid);
    }
    if (!ran) {
        return target_vanished(target, error);
    }
    if (loading->failure != NULL && !target_shares_namespace(target, "mnt")) {
        return fail_with(error,
                         "process %d cannot load the runtime from its mount namespace: %s; the process must be able to "
                         "read libichnaea.so, and its image must have the libZydis that Ichnaea was built with",
                         target->pid, loading->failure);
    }
    return loading->failure == NULL ||
           fail_with(error, "process %d cannot load the runtime: %s", target->pid, loading->failure);
}

/* This takes none of the program's locks, so any thread will do, wherever it is. */
static bool inject(const struct target *target, const struct images *images, const char *library_path,
                   gint64 *loading_us, GError **error)
{
    struct injector injector;
    if (!injector_init(&injector, library_path, error)) {
        return false;
    }
    struct freeze freeze;
    bool is_loaded = freeze_init(&freeze, target, images, error);
    struct tracee *tracee = is_loaded ? &g_array_index(freeze.threads, struct tracee, 0) : NULL;
    if (is_loaded && (is_loaded = tracee_check(tracee, error))) {
        struct remote_thread thread = tracee_lend(tracee, target);
        struct injected unused;
        is_loaded = injector_inject(&injector, &thread, target->auxv, &tracee->regs, &unused, error);
        g_prefix_error(error, "process %d cannot load the runtime: ", target->pid);
    }
    freeze_deinit(&freeze);
    *loading_us = g_get_monotonic_time() - freeze.since;
    injector_deinit(&injector);
    if (!is_loaded && !target_is_there(target)) {
        g_clear_error(error);
        return target_vanished(target, error);
    }
    return is_loaded;
}

bool loader_load(const struct target *target, const struct images *images, const char *library_path, gint64 *loading_us,
                 GError **error)
{
    if (target->needs_injection) {
        return inject(target, images, library_path, loading_us, error);
    }
    const struct image *libc = images->libc;
    const uint64_t restorer =
        image_find_code(libc, target, injected_restorer, (size_t)(injected_restorer_end - injected_restorer));
    struct loading loading = {
        .target = target,
        .arguments = {.dlopen = image_symbol(libc, target, "dlopen").start,
                      .dlerror = image_symbol(libc, target, "dlerror").start,
                      .errno_location = image_symbol(libc, target, "__errno_location").start,
                      .syscall_and_return =
                          image_find_code(libc, target, injected_syscall_and_return,
                                          (size_t)(injected_syscall_and_return_end - injected_syscall_and_return))},
    };
    const struct injected_arguments *arguments = &loading.arguments;
    if (restorer == 0 || arguments->dlopen == 0 || arguments->dlerror == 0 || arguments->errno_location == 0 ||
        arguments->syscall_and_return == 0) {
        return target_is_there(target)
                   ? fail_with(error, "process %d uses a glibc that is too old; Ichnaea needs 2.35 or later",
                               target->pid)
                   : target_vanished(target, error);
    }
    g_strlcpy(loading.arguments.path, library_path, sizeof loading.arguments.path);
    gint64 stopped_at = 0;
    const bool loaded = safe_point_find(target, images, &loading.tracee, &stopped_at, error) &&
                        load_on_thread(&loading, restorer, error);
    *loading_us = g_get_monotonic_time() - stopped_at;
    g_free(loading.failure);
    return loaded;
}
