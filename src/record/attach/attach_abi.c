#include "record/attach/attach_abi.h"

#include "base/file_io.h"
#include "format/attach.h"
#include "record/attach/freeze.h"
#include "record/host/proc.h"

#define POLL_US 500U
#define DETACH_TIMEOUT_US (2 * G_TIME_SPAN_SECOND)
#define NS_PER_US 1000
#define SIDE_STACK_SIZE (UINT64_C(64) << 10)
#define REQUEST_FIELD(address, name) ((address) + offsetof(struct attach_abi, request.name))

uint64_t attach_abi_find(const struct target *target, const struct images *images)
{
    return images->runtime != NULL ? image_symbol(images->runtime, target, ATTACH_ABI_SYMBOL).start : 0;
}

static bool read_abi(const struct target *target, uint64_t address, struct attach_abi *abi)
{
    return file_read_at(target->memory, address, abi, offsetof(struct attach_abi, request.auxv));
}

static bool refuse_busy(const struct target *target, uint64_t trace, GError **error)
{
    pid_t recorder = 0;
    if (trace != 0 &&
        file_read_at(target->memory, trace + offsetof(struct trace_header, recorder_pid), &recorder, sizeof recorder) &&
        recorder > 0 && !thread_has_ended(recorder)) {
        return fail_with(error,
                         "process %d is already traced by `ichnaea record` (process %d); end that recording first",
                         target->pid, recorder);
    }
    return fail_with(
        error, "process %d is already traced by Ichnaea; end that recording with `ichnaea control detach -i TRACE`",
        target->pid);
}

static bool check_idle(const struct target *target, uint64_t address, gint64 deadline, GError **error)
{
    struct attach_abi abi;
    for (uint64_t trace = 0;; g_usleep(POLL_US)) {
        if (!read_abi(target, address, &abi)) {
            return target_vanished(target, error);
        }
        if (abi.version != ATTACH_VERSION) {
            return fail_with(
                error,
                "process %d has already loaded the runtime of another version of Ichnaea; attach with that version",
                target->pid);
        }
        if (abi.broken != 0) {
            return fail_with(error,
                             "the runtime in process %d faulted during an earlier recording, and cannot be used again; "
                             "restart the process",
                             target->pid);
        }
        file_read_at(target->memory, (uintptr_t)abi.trace, &trace, sizeof trace);
        if (trace == 0 && abi.busy == 0) {
            return true;
        }
        if (abi.busy == 0 || g_get_monotonic_time() >= deadline) {
            return refuse_busy(target, trace, error);
        }
    }
}

bool attach_abi_check_idle(const struct target *target, uint64_t address, GError **error)
{
    return check_idle(target, address, g_get_monotonic_time() + DETACH_TIMEOUT_US, error);
}

static bool make_request(const struct attach_job *job, const struct freeze *freeze, struct attach_request *request,
                         GError **error)
{
    const struct target *target = job->target;
    attach_request_init(request, session_trace(job->session), job->library, target->auxv);
    request->attempt_id = (uint64_t)freeze->since;
    request->has_io_uring = job->has_io_uring;
    for (guint i = 0; target->needs_injection && request->rseq_size == 0 && i < freeze->threads->len; i++) {
        tracee_find_rseq(&g_array_index(freeze->threads, struct tracee, i), &request->rseq_offset, &request->rseq_size);
    }
    if (!target->is_go) {
        return true;
    }
    const struct tracee *first = &g_array_index(freeze->threads, struct tracee, 0);
    struct remote_thread thread = tracee_lend(first, target);
    request->side_stacks_size = (uint64_t)freeze->threads->len * SIDE_STACK_SIZE;
    request->side_stacks = injection_map_stacks(&thread, target->auxv, &first->regs, request->side_stacks_size, error);
    g_prefix_error(error, "cannot attach to process %d: ", target->pid);
    return request->side_stacks != 0;
}

static bool redirect_thread(const struct target *target, struct tracee *tracee, const void *entry,
                            const struct attach_request *request, guint index)
{
    struct user_regs_struct regs = tracee_resume_registers(tracee);
    const struct attach_frame frame = {
        .attempt_id = request->attempt_id,
        .restart = tracee_restart_code(tracee),
        .mask = tracee->mask,
        .gpr = {regs.rax, regs.rcx, regs.rdx, regs.rbx, regs.rsp, regs.rbp, regs.rsi, regs.rdi, regs.r8, regs.r9,
                regs.r10, regs.r11, regs.r12, regs.r13, regs.r14, regs.r15},
        .flags = regs.eflags,
        .rip = regs.rip,
    };
    const uint64_t side_stack_top = request->side_stacks + (index + 1) * SIDE_STACK_SIZE;
    regs.rsp = (request->side_stacks != 0 ? side_stack_top : regs.rsp - ATTACH_RED_ZONE) - sizeof frame;
    regs.rip = (uintptr_t)entry;
    return file_write_at(target->memory, regs.rsp, &frame, sizeof frame) && tracee_redirect(tracee, &regs);
}

static bool check_threads(const struct attach_job *job, const struct freeze *freeze, GError **error)
{
    for (guint i = 0; i < freeze->threads->len; i++) {
        const struct tracee *tracee = &g_array_index(freeze->threads, struct tracee, i);
        if (!tracee_check(tracee, error) || !session_follow(job->session, tracee->tid, false, error)) {
            return false;
        }
    }
    return true;
}

static bool redirect_all(struct attach_job *job, struct freeze *freeze, GError **error)
{
    const struct target *target = job->target;
    struct attach_request request;
    if (!check_idle(target, job->abi_address, 0, error) || !check_threads(job, freeze, error) ||
        !make_request(job, freeze, &request, error)) {
        return false;
    }
    struct attach_abi abi;
    const uint32_t count = freeze->threads->len;
    bool redirected =
        read_abi(target, job->abi_address, &abi) &&
        file_write_at(target->memory, REQUEST_FIELD(job->abi_address, attempt_id), &request, sizeof request);
    for (guint i = 0; redirected && i < count; i++) {
        redirected = redirect_thread(target, &g_array_index(freeze->threads, struct tracee, i), abi.entry, &request, i);
    }
    if (!redirected || !file_write_at(target->memory, REQUEST_FIELD(job->abi_address, threads), &count, sizeof count)) {
        return target_vanished(target, error);
    }
    for (guint i = 0; i < count; i++) {
        tracee_detach(&g_array_index(freeze->threads, struct tracee, i));
    }
    job->threads = count;
    return true;
}

static bool explain(const struct target *target, enum attach_outcome outcome, GError **error)
{
    switch (outcome) {
    case ATTACH_DONE:
        return true;
    case ATTACH_NO_TRACE:
        /* A process that cannot open the trace asks the recorder for it, through an abstract socket. */
        if (!target_shares_namespace(target, "net") &&
            (!target_shares_namespace(target, "mnt") || thread_status_number(target->thread, "Uid", 10) != geteuid())) {
            return fail_with(error,
                             "process %d cannot open or map the trace, probably because it has no access to the file, "
                             "and the recorder cannot hand the file over to another network namespace; run Ichnaea in "
                             "that namespace, with `nsenter -n -t %d`",
                             target->pid, target->pid);
        }
        return fail_with(
            error,
            "process %d cannot open or map the trace: it may be out of file descriptors or address space, or in "
            "another mount namespace; give -o a path that the process can reach, or lower --max-size",
            target->pid);
    case ATTACH_NO_DISPATCH:
        return fail_with(error,
                         "process %d is not allowed to use syscall user dispatch; its seccomp filter must allow prctl",
                         target->pid);
    default:
        return fail_with(error, "process %d has no memory left for the runtime; raise its limits", target->pid);
    }
}

bool attach_abi_start_recording(struct attach_job *job, GError **error)
{
    const struct target *target = job->target;
    job->has_io_uring = target_has_io_uring(target);
    struct freeze freeze;
    const bool redirected = freeze_init(&freeze, target, job->images, error) && redirect_all(job, &freeze, error);
    freeze_deinit(&freeze);
    if (!redirected) {
        return false;
    }
    struct attach_abi abi;
    do {
        g_usleep(POLL_US);
        if (!read_abi(target, job->abi_address, &abi)) {
            /* The process has gone. That is still a success if it joined the trace first. */
            job->stopped_us = g_get_monotonic_time() - freeze.since;
            return session_trace(job->session)->header->newest_process != 0 || target_vanished(target, error);
        }
    } while (abi.request.outcome == ATTACH_UNDECIDED);
    job->stopped_us = (gint64)(abi.request.released_ns / NS_PER_US) - freeze.since;
    return explain(target, abi.request.outcome, error);
}

gint64 attach_abi_detach_us(const struct target *target, uint64_t address)
{
    struct attach_abi abi;
    const gint64 deadline = g_get_monotonic_time() + DETACH_TIMEOUT_US;
    while (read_abi(target, address, &abi) && g_get_monotonic_time() < deadline) {
        if (abi.detach_ns != 0 && abi.busy == 0) {
            return (gint64)(abi.detach_ns / NS_PER_US);
        }
        g_usleep(POLL_US);
    }
    return -1;
}
