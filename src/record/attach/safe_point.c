#include "record/attach/safe_point.h"

#include "kernel/calls.h"
#include "record/host/proc.h"
#include "symbols/live_stack.h"

#include <errno.h>
#include <linux/futex.h>

#define MOST_FRAMES 128U
#define PAUSE_US 200U
#define SAFE_ONLY_US (300 * G_TIME_SPAN_MILLISECOND)
#define TIMEOUT_US (10 * G_TIME_SPAN_SECOND)
#define CONTENDED_LOCK 2U
#define STACK_REACH (UINT64_C(1) << 30)

enum safety {
    UNSAFE,
    ACCEPTABLE, /* dlopen should work here, but a safer place is worth a short wait */
    SAFE,
};

static const char *const allocator_entries[] = {"malloc",        "calloc",         "realloc",     "free", "memalign",
                                                "aligned_alloc", "posix_memalign", "malloc_trim", "fork"};

struct search {
    const struct target *target;
    const struct images *images;
    const struct image *allocator;
    bool program_allocates;
    struct code_bounds entries[G_N_ELEMENTS(allocator_entries)];
    struct live_stacks *stacks;
};

static bool is_in_allocator(const struct search *search, uint64_t address)
{
    for (size_t i = 0; i < G_N_ELEMENTS(search->entries); i++) {
        if (code_bounds_contain(search->entries[i], address)) {
            return true;
        }
    }
    return search->allocator != search->images->libc && !search->program_allocates &&
           code_bounds_contain(search->allocator->code, address);
}

static bool waits_for_lock(const struct user_regs_struct *regs)
{
    return regs->orig_rax == SYS_futex && (uint32_t)regs->rsi == FUTEX_WAIT_PRIVATE &&
           (uint32_t)regs->rdx == CONTENDED_LOCK;
}

/* libc's inner functions have no names, so only the system call that a thread is in tells what it is doing. */
static enum safety safety_in_libc(const struct tracee *tracee)
{
    switch ((int64_t)tracee->regs.orig_rax) {
    case -1:
    case SYS_brk:
    case SYS_clone:
    case SYS_clone3:
    case SYS_madvise:
    case SYS_mmap:
    case SYS_mprotect:
    case SYS_mremap:
    case SYS_munmap:
    case SYS_rt_sigprocmask:
    case SYS_vfork:
        return UNSAFE;
    case SYS_futex:
        if (tracee_restart_code(tracee) == 0) {
            return UNSAFE;
        }
        return waits_for_lock(&tracee->regs) ? ACCEPTABLE : SAFE;
    default:
        return tracee_restart_code(tracee) != 0 ? SAFE : ACCEPTABLE;
    }
}

/* From opening a library until mapping it, the linker has changed no state. Its lock is recursive, so dlopen can
 * nest. */
static enum safety safety_in_linker(const struct tracee *tracee)
{
    const struct user_regs_struct *regs = &tracee->regs;
    return (regs->orig_rax == SYS_openat || regs->orig_rax == SYS_read) && (int64_t)regs->rax >= 0 ? ACCEPTABLE
                                                                                                   : UNSAFE;
}

static enum safety safety_of_frame(const struct search *search, const struct tracee *tracee, struct live_frame frame)
{
    const bool innermost = frame.address == tracee->regs.rip;
    if (is_in_allocator(search, frame.address)) {
        return UNSAFE;
    }
    if (code_bounds_contain(search->images->linker->code, frame.address)) {
        if (!images_are_consistent(search->images, search->target)) {
            return UNSAFE;
        }
        if (innermost) {
            return safety_in_linker(tracee);
        }
        return frame.interrupted ? UNSAFE : ACCEPTABLE;
    }
    if (frame.interrupted && code_bounds_contain(search->images->libc->code, frame.address)) {
        return innermost ? safety_in_libc(tracee) : UNSAFE;
    }
    /* An allocator inside the program has inner functions that look like any other. */
    return frame.interrupted && search->program_allocates ? ACCEPTABLE : SAFE;
}

/* glibc keeps a thread's control block at the top of its stack, and the kernel keeps AT_RANDOM's bytes at the top of
 * the main one. */
static bool is_on_thread_stack(const struct target *target, const struct user_regs_struct *regs)
{
    return regs->fs_base - regs->rsp < STACK_REACH || target_auxv(target, AT_RANDOM) - regs->rsp < STACK_REACH;
}

static enum safety safety_of(const struct search *search, const struct tracee *tracee)
{
    struct live_frame frames[MOST_FRAMES];
    enum safety safety = safety_of_frame(search, tracee, (struct live_frame){tracee->regs.rip, true});
    if (safety == UNSAFE || (search->target->is_go && !is_on_thread_stack(search->target, &tracee->regs))) {
        return UNSAFE;
    }
    const size_t count =
        search->stacks != NULL ? live_stacks_walk(search->stacks, tracee->tid, frames, MOST_FRAMES) : 0;
    for (size_t i = 1; i < count; i++) {
        const enum safety here = safety_of_frame(search, tracee, frames[i]);
        safety = MIN(safety, here);
    }
    return count > 1 ? safety : MIN(safety, ACCEPTABLE);
}

/* Returns false on an error. Otherwise the tracee is TRACEE_STOPPED if it is at a safe point, and TRACEE_GONE if
 * not. */
static bool examine(const struct search *search, struct tracee *tracee, pid_t tid, gint64 started, GError **error)
{
    const struct target *target = search->target;
    if (tracee_seize(tracee, tid) == EPERM && !thread_has_ended(tid)) {
        return target_refused(target, tid, error);
    }
    if (!tracee_wait(tracee, target, started + 2 * TIMEOUT_US)) {
        return fail_with(error, "thread %d is stuck in the kernel and cannot be stopped; try again later", tid);
    }
    const enum safety needed = g_get_monotonic_time() < started + SAFE_ONLY_US ? SAFE : ACCEPTABLE;
    const bool fit = tracee->state != TRACEE_STOPPED || tracee_check(tracee, error);
    if (!fit || tracee->state != TRACEE_STOPPED || tracee_is_kernel_worker(tracee) ||
        safety_of(search, tracee) < needed) {
        tracee_restore_and_detach(tracee);
    }
    return fit;
}

static bool search_threads(const struct search *search, struct tracee *tracee, gint64 *stopped_at, GError **error)
{
    const struct target *target = search->target;
    for (const gint64 started = g_get_monotonic_time(); g_get_monotonic_time() < started + TIMEOUT_US;) {
        g_autoptr(GArray) threads = proc_threads(target->pid);
        tracee->state = TRACEE_GONE;
        for (guint i = 0; i < threads->len && tracee->state != TRACEE_STOPPED; i++) {
            *stopped_at = g_get_monotonic_time();
            if (!examine(search, tracee, g_array_index(threads, pid_t, i), started, error)) {
                return false;
            }
        }
        if (!target_is_there(target)) {
            tracee_restore_and_detach(tracee);
            return target_vanished(target, error);
        }
        if (tracee->state == TRACEE_STOPPED) {
            return true;
        }
        g_usleep(PAUSE_US);
    }
    return fail_with(error,
                     "no thread of process %d came out of malloc or the dynamic linker for long enough to load the "
                     "runtime; try again, or start it under `ichnaea record --paused`",
                     target->pid);
}

bool safe_point_find(const struct target *target, const struct images *images, struct tracee *tracee,
                     gint64 *stopped_at, GError **error)
{
    struct search search = {.target = target, .images = images, .allocator = images_exporter(images, target, "malloc")};
    if (search.allocator == NULL) {
        return target_vanished(target, error);
    }
    search.program_allocates = search.allocator == &g_array_index(images->list, struct image, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(allocator_entries); i++) {
        search.entries[i] = image_symbol(search.allocator, target, allocator_entries[i]);
    }
    search.stacks = live_stacks_open(target->thread);
    const bool found = search_threads(&search, tracee, stopped_at, error);
    live_stacks_close(search.stacks);
    return found;
}
