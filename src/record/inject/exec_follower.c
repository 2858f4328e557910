#include "record/inject/exec_follower.h"

#include "base/file_io.h"
#include "base/futex.h"
#include "format/writer.h"
#include "record/control/pid_namespace.h"
#include "record/host/limits.h"
#include "record/host/proc.h"
#include "record/inject/injection.h"
#include "record/tracefile/meta_list.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define EXEC_STOP (SIGTRAP | PTRACE_EVENT_EXEC << 8)
#define USER_CODE_SEGMENT 0x33U
#define END_POLL_US 200U
#define END_TIMEOUT_US (5 * G_TIME_SPAN_SECOND)

struct exec_follower {
    const struct trace_file *file;
    char *library;
    GMutex lock; /* over the next two, which the first exec fills in */
    struct injector injector;
    GError *injector_error;
    struct exec_request child_request;
    _Atomic uint32_t jobs;
};

struct job {
    struct exec_follower *follower;
    struct exec_request *request;
    struct process_meta *process; /* NULL for a child of ours */
    pid_t tid;
};

struct exec_follower *exec_follower_create(const struct trace_file *file, const char *library)
{
    struct exec_follower *follower = g_new0(struct exec_follower, 1);
    follower->file = file;
    follower->library = g_strdup(library);
    g_mutex_init(&follower->lock);
    return follower;
}

void exec_follower_destroy(struct exec_follower *follower)
{
    for (const gint64 deadline = g_get_monotonic_time() + END_TIMEOUT_US; follower->jobs != 0; g_usleep(END_POLL_US)) {
        /* A job whose process is frozen keeps the follower, and ends with the recorder. */
        if (g_get_monotonic_time() > deadline) {
            return;
        }
    }
    injector_deinit(&follower->injector);
    g_clear_error(&follower->injector_error);
    g_mutex_clear(&follower->lock);
    g_free(follower->library);
    g_free(follower);
}

bool exec_follower_is_busy(const struct exec_follower *follower)
{
    return follower->jobs != 0;
}

static bool prepare_injector(struct exec_follower *follower, GError **error)
{
    g_mutex_lock(&follower->lock);
    if (follower->injector.image.bytes == NULL && follower->injector_error == NULL) {
        injector_init(&follower->injector, follower->library, &follower->injector_error);
    }
    g_mutex_unlock(&follower->lock);
    return follower->injector_error == NULL || fail_with(error, "%s", follower->injector_error->message);
}

static void answer(struct exec_request *request, enum exec_obstacle obstacle)
{
    request->obstacle = obstacle;
    request->state = PLAN_READY;
    futex_wake_all(&request->state);
}

/* Any traced process can write a request, so the thread that it names must be shown to be one of them. */
static bool maps_the_trace(const struct job *job)
{
    uint64_t secret = 0;
    const struct iovec ours = {&secret, sizeof secret};
    const struct iovec theirs = {(char *)job->request->trace_address + offsetof(struct trace_header, secret),
                                 sizeof secret};
    return process_vm_readv(job->tid, &ours, 1, &theirs, 1, 0) == sizeof secret &&
           secret == job->follower->file->header->secret;
}

/* An exec gives root back the capabilities that it has dropped, but not under a tracer that lacks CAP_SYS_PTRACE. */
static bool would_lose_capabilities(pid_t tid)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct own[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &header, own);
    return geteuid() == 0 && (own[0].effective & CAP_TO_MASK(CAP_SYS_PTRACE)) == 0 &&
           thread_status_number(tid, "Uid", 10) == 0 &&
           (thread_status_number(tid, "CapBnd", 16) & ~thread_status_number(tid, "CapPrm", 16)) != 0;
}

static enum exec_obstacle seize(struct job *job)
{
    if (job->process != NULL) {
        job->tid = pid_namespace_translate(job->process, job->request->tid);
        if (job->tid == 0 || !maps_the_trace(job)) {
            return OBSTACLE_NO_PTRACE;
        }
    }
    if (would_lose_capabilities(job->tid)) {
        return OBSTACLE_PRIVILEGED;
    }
    if (ptrace(PTRACE_SEIZE, job->tid, NULL, (void *)PTRACE_O_TRACEEXEC) == 0) {
        return OBSTACLE_NONE;
    }
    return thread_status_number(job->tid, "TracerPid", 10) != 0 ? OBSTACLE_DEBUGGED : OBSTACLE_NO_PTRACE;
}

static void note_outcome(const struct job *job, enum exec_obstacle obstacle)
{
    if (job->process != NULL) {
        job->process->obstacle = (uint8_t)obstacle;
    }
}

/* Passes signals on meanwhile. One that stops the process takes effect when we detach. */
static bool await_exec(struct job *job)
{
    /* A thread that stopped waiting for our answer has been seized for nothing. */
    if (job->request->withdrawn != 0) {
        ptrace(PTRACE_INTERRUPT, job->tid, NULL, NULL);
    }
    for (siginfo_t stop; remote_await_stop(P_ALL, 0, &stop);) {
        job->tid = stop.si_pid;
        if (job->request->withdrawn != 0) {
            ptrace(PTRACE_DETACH, job->tid, NULL, remote_stop_signal(&stop));
            return false;
        }
        if (stop.si_status == EXEC_STOP) {
            return true;
        }
        ptrace(PTRACE_CONT, job->tid, NULL, remote_stop_signal(&stop));
    }
    note_outcome(job, OBSTACLE_NONE);
    return false;
}

static bool inject(struct exec_follower *follower, struct remote_thread *thread, struct auxv auxv, GError **error)
{
    struct injected injected;
    if (!prepare_injector(follower, error) ||
        !injector_inject(&follower->injector, thread, auxv, &thread->regs, &injected, error)) {
        return false;
    }
    struct attach_request request;
    attach_request_init(&request, follower->file, follower->library, auxv);
    request.first_instruction = thread->regs.rip;
    thread->regs.rip = injected.exec_entry;
    return (file_write_at(thread->memory, injected.abi + offsetof(struct attach_abi, request), &request,
                          sizeof request) &&
            ptrace(PTRACE_SETREGS, thread->tid, NULL, &thread->regs) == 0) ||
           fail_with(error, "it was killed");
}

/* The file may have been replaced since the runtime examined it, so this looks at what really runs. */
static enum exec_obstacle start_runtime(const struct job *job, GError **error)
{
    g_autofree char *memory_path = g_strdup_printf("/proc/%d/mem", job->tid);
    struct remote_thread thread = {.tid = job->tid, .memory = open(memory_path, O_RDWR | O_CLOEXEC)};
    if (thread.memory < 0) {
        return OBSTACLE_NO_PTRACE;
    }
    struct auxv auxv = {0};
    auxv.bytes = proc_read(job->tid, "auxv", &auxv.size, NULL);
    ptrace(PTRACE_GETREGS, job->tid, NULL, &thread.regs);
    ptrace(PTRACE_GETSIGMASK, job->tid, (void *)sizeof thread.mask, &thread.mask);
    thread.regs.rax = 0;
    enum exec_obstacle obstacle = OBSTACLE_NONE;
    if (thread.regs.cs != USER_CODE_SEGMENT) {
        obstacle = OBSTACLE_32_BIT;
    } else if (auxv_find(auxv, AT_SECURE) != 0) {
        obstacle = OBSTACLE_PRIVILEGED;
    } else if (!inject(job->follower, &thread, auxv, error)) {
        obstacle = OBSTACLE_NOT_INJECTED;
    }
    g_free(auxv.bytes);
    close(thread.memory);
    return obstacle;
}

static void finish_exec(const struct job *job)
{
    g_autoptr(GError) error = NULL;
    enum exec_obstacle obstacle = start_runtime(job, &error);
    unsigned long unused = 0;
    if (obstacle != OBSTACLE_NONE && ptrace(PTRACE_GETEVENTMSG, job->tid, NULL, &unused) != 0) {
        /* It has been killed meanwhile. */
        obstacle = OBSTACLE_NONE;
    }
    note_outcome(job, obstacle);
    if (obstacle != OBSTACLE_NONE && (job->process == NULL || error != NULL)) {
        g_autofree char *text =
            error != NULL ? g_strdup_printf("The runtime could not be copied into a program: %s.", error->message)
                          : g_strdup_printf("The program %s.", exec_obstacle_text(obstacle));
        trace_report(job->follower->file->header, GAP_UNTRACED_CHILD, (uint32_t)job->tid, text);
    }
    ptrace(PTRACE_DETACH, job->tid, NULL, NULL);
}

/* The end of this thread releases a tracee that has died, to its parent. */
static gpointer follow(gpointer data)
{
    g_autofree struct job *job = data;
    const enum exec_obstacle obstacle = seize(job);
    answer(job->request, obstacle);
    if (obstacle == OBSTACLE_NONE && await_exec(job)) {
        finish_exec(job);
    }
    job->follower->jobs--;
    return NULL;
}

static bool start_job(struct job job, GError **error)
{
    struct job *copy = g_memdup2(&job, sizeof job);
    job.follower->jobs++;
    GThread *thread = limits_start_thread("exec", follow, copy, error);
    if (thread == NULL) {
        job.follower->jobs--;
        g_free(copy);
        return false;
    }
    g_thread_unref(thread);
    return true;
}

void exec_follower_serve(struct exec_follower *follower, struct exec_request *request)
{
    const struct trace_file *file = follower->file;
    const struct job job = {follower, request, meta_list_process_at(file->header, file->mapped_size, request->process),
                            0};
    if (job.process == NULL || request->withdrawn != 0 || !start_job(job, NULL)) {
        answer(request, OBSTACLE_NOT_INJECTED);
    }
}

bool exec_follower_follow_child(struct exec_follower *follower, pid_t child, GError **error)
{
    struct exec_request *request = &follower->child_request;
    request->state = PLAN_WANTED;
    if (!prepare_injector(follower, error) || !start_job((struct job){follower, request, NULL, child}, error)) {
        return false;
    }
    while (request->state != PLAN_READY) {
        futex_wait(&request->state, PLAN_WANTED);
    }
    return request->obstacle == OBSTACLE_NONE ||
           fail_with(error, "the program %s; %s", exec_obstacle_text(request->obstacle),
                     request->obstacle == OBSTACLE_DEBUGGED
                         ? "run `ichnaea record` without a debugger or strace that follows its children"
                         : "run `ichnaea doctor`, or link it dynamically against glibc");
}
