#include "record/attach/freeze.h"

#include "kernel/calls.h"
#include "record/host/proc.h"

#include <errno.h>

/* How long the stopped threads wait for one that cannot be interrupted, as in vfork. It doubles with each retry. */
#define FIRST_STOP_TIMEOUT_US (20 * G_TIME_SPAN_MILLISECOND)
#define TIMEOUT_US (20 * G_TIME_SPAN_SECOND)
#define PAUSE_US 500U

static struct tracee *thread_at(const struct freeze *freeze, guint index)
{
    return &g_array_index(freeze->threads, struct tracee, index);
}

static void thaw(struct freeze *freeze)
{
    for (guint i = 0; i < freeze->threads->len; i++) {
        tracee_restore_and_detach(thread_at(freeze, i));
    }
}

/* Seizes the threads that are not in `seen`. Returns how many, or -1 on an error. */
static int seize_new_threads(struct freeze *freeze, const struct target *target, GHashTable *seen, GError **error)
{
    g_autoptr(GArray) listed = proc_threads(target->pid);
    int new_threads = 0;
    for (guint i = 0; i < listed->len; i++) {
        const pid_t tid = g_array_index(listed, pid_t, i);
        if (!g_hash_table_add(seen, GINT_TO_POINTER(tid))) {
            continue;
        }
        struct tracee tracee;
        if (tracee_seize(&tracee, tid) == EPERM && !thread_has_ended(tid)) {
            target_refused(target, tid, error);
            return -1;
        }
        g_array_append_val(freeze->threads, tracee);
        new_threads++;
    }
    return new_threads;
}

/* Waits for the threads to stop, and drops those that have ended. Returns false if some still run at the deadline. */
static bool wait_for_all(struct freeze *freeze, const struct target *target, gint64 deadline)
{
    bool all_stopped = true;
    for (guint i = freeze->threads->len; i-- > 0;) {
        all_stopped &= tracee_wait(thread_at(freeze, i), target, deadline);
        if (thread_at(freeze, i)->state == TRACEE_GONE) {
            g_array_remove_index(freeze->threads, i);
        }
    }
    return all_stopped;
}

/* Between opening a library and listing it, the linker has a module that the runtime would miss. */
static bool is_loading(const struct tracee *tracee, const struct images *images)
{
    const uint64_t call = tracee->regs.orig_rax;
    return images->linker != NULL && code_bounds_contain(images->linker->code, tracee->regs.rip) &&
           (call == SYS_mmap || call == SYS_mprotect || call == SYS_close);
}

/* Whether the thread is still leaving the runtime after an earlier detach, on a stack that a new recording would
 * reuse. */
static bool is_finishing_detach(const struct tracee *tracee, const struct images *images)
{
    return images->runtime != NULL && tracee->regs.gs_base == 0 &&
           code_bounds_contain(images->runtime->code, tracee->regs.rip);
}

static void release_kernel_workers(struct freeze *freeze)
{
    for (guint i = freeze->threads->len; i-- > 0;) {
        if (tracee_is_kernel_worker(thread_at(freeze, i))) {
            tracee_restore_and_detach(thread_at(freeze, i));
            g_array_remove_index(freeze->threads, i);
        }
    }
}

static bool can_attach_now(const struct freeze *freeze, const struct target *target, const struct images *images)
{
    for (guint i = 0; i < freeze->threads->len; i++) {
        const struct tracee *tracee = thread_at(freeze, i);
        if (tracee->state != TRACEE_STOPPED || is_loading(tracee, images) || is_finishing_detach(tracee, images)) {
            return false;
        }
    }
    /* A listing of /proc/PID/task can skip a thread if another ends meanwhile, so it is checked against the thread
     * count. */
    const bool leader_ended = thread_state(target->pid) == 'Z';
    return freeze->threads->len != 0 && images_are_consistent(images, target) &&
           thread_status_number(target->pid, "Threads", 10) == freeze->threads->len + leader_ended;
}

/* A thread can only be released once it has stopped. */
static bool release_all(struct freeze *freeze, const struct target *target, gint64 deadline)
{
    do {
        thaw(freeze);
        wait_for_all(freeze, target, MIN(deadline, g_get_monotonic_time() + PAUSE_US));
    } while (freeze->threads->len != 0 && g_get_monotonic_time() < deadline);
    return freeze->threads->len == 0;
}

bool freeze_init(struct freeze *freeze, const struct target *target, const struct images *images, GError **error)
{
    *freeze = (struct freeze){.threads = g_array_new(FALSE, FALSE, sizeof(struct tracee))};
    const gint64 deadline = g_get_monotonic_time() + TIMEOUT_US;
    for (gint64 stop_timeout_us = FIRST_STOP_TIMEOUT_US; g_get_monotonic_time() < deadline; g_usleep(PAUSE_US)) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        freeze->since = g_get_monotonic_time();
        int new_threads = 0;
        do {
            new_threads = seize_new_threads(freeze, target, seen, error);
        } while (new_threads > 0 && wait_for_all(freeze, target, g_get_monotonic_time() + stop_timeout_us));
        if (new_threads == 0 && can_attach_now(freeze, target, images)) {
            release_kernel_workers(freeze);
            return true;
        }
        stop_timeout_us *= new_threads > 0 ? 2 : 1;
        const bool released = release_all(freeze, target, deadline);
        if (new_threads < 0) {
            return false;
        }
        if (!target_is_there(target) || target_has_ended(target, 0)) {
            return target_vanished(target, error);
        }
        if (!released) {
            return fail_with(error, "thread %d is stuck in the kernel and cannot be stopped; try again later",
                             thread_at(freeze, 0)->tid);
        }
    }
    return fail_with(error, "process %d stays stopped, or in the middle of loading a library; try again later",
                     target->pid);
}

void freeze_deinit(struct freeze *freeze)
{
    thaw(freeze);
    g_array_unref(freeze->threads);
}
