/* Attaching: the threads that the recorder has pointed at attach_entry. Each arms itself, and the last starts the
 * recording while the others wait. */
#include "format/writer.h"
#include "runtime/base/lock.h"
#include "runtime/base/maps.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/views.h"
#include "runtime/log/file.h"
#include "runtime/log/log.h"
#include "runtime/main/attach.h"
#include "runtime/main/start.h"
#include "runtime/modules/discovery.h"
#include "runtime/objects/registry.h"
#include "runtime/process/recording.h"
#include "runtime/process/rseq.h"
#include "runtime/signal/actions.h"
#include "runtime/signal/mask.h"
#include "runtime/sync/threads.h"
#include "runtime/watch/lifetimes.h"
#include "runtime/watch/locals.h"

#include <linux/prctl.h>

_Static_assert(offsetof(struct attach_frame, mask) == 16 && offsetof(struct attach_frame, gpr) == 24 &&
                   offsetof(struct attach_frame, flags) == 152 && offsetof(struct attach_frame, rip) == 160,
               "attach_entry.S is out of date");

struct attach_abi attach_abi = {.version = ATTACH_VERSION,
                                .entry = attach_entry,
                                .trace = &runtime.trace,
                                .exec_entry = exec_entry,
                                .injection = &modules_injection};

static struct attach_request *const request = &attach_abi.request;

static void resume_untraced(struct attach_frame *frame)
{
    frame->gpr[RAX] = frame->restart == RESTART_REMAINDER ? SYS_restart_syscall : frame->gpr[RAX];
}

static void decide(enum attach_outcome outcome)
{
    request->released_ns = trace_host_clock().monotonic_ns;
    request->outcome = outcome;
    word_wake(&request->outcome);
}

/* Counts the calling thread as arrived. True if it is the last. */
static bool count_arrival(enum attach_outcome failure)
{
    if (failure != ATTACH_UNDECIDED) {
        request->failure = failure;
    }
    return ++request->arrived == request->threads;
}

struct thread *arrival_take_block(struct attach_frame *frame)
{
    static struct trace_lock taking;
    static struct process *process;
    static uint64_t process_attempt_id;
    if (frame->attempt_id != request->attempt_id || request->threads == 0) {
        resume_untraced(frame);
        return NULL;
    }
    /* This uses a plain lock, since the recursive ones need a thread block. */
    const uint32_t tid = (uint32_t)SYS(gettid);
    lock_take(&taking, tid, LOCK_PRIVATE);
    struct thread *thread = process_attempt_id == frame->attempt_id ? thread_create_first(process) : start_space();
    if (thread != NULL) {
        process = thread->process;
        process_attempt_id = frame->attempt_id;
    }
    lock_release(&taking, tid);
    if (thread == NULL) {
        cpu_set_gs_base(0);
        resume_untraced(frame);
        if (count_arrival(ATTACH_NO_MEMORY)) {
            decide(ATTACH_NO_MEMORY);
        }
    }
    return thread;
}

static enum attach_outcome start_process(struct thread *thread)
{
    struct trace_header *trace = trace_file_join(request->trace);
    if (trace == NULL) {
        return ATTACH_NO_TRACE;
    }
    if (request->side_stacks != 0) {
        memory_unmap((void *)request->side_stacks, request->side_stacks_size);
    }
    thread->process->threads = request->threads;
    runtime.threads = request->threads;
    maps_changed(0, USER_ADDRESS_END);
    maps_note_code(0, USER_ADDRESS_END);
    recording_start(thread, trace);
    actions_take_over(thread->process->actions);
    mask_release(thread, ~FAULT_SIGNALS);

    guard_open(thread);
    runtime_lock();
    runtime.library_path = request->library;
    modules_discover((const Elf64_auxv_t *)request->auxv);
    runtime_unlock();
    recording_add_modules(thread);
    if (request->has_io_uring != 0) {
        registry_note_io_uring();
    }
    guard_close(thread);
    return ATTACH_DONE;
}

static void take_state(struct thread *thread, const struct attach_frame *frame)
{
    for (unsigned reg = 0; reg < GPR_COUNT; reg++) {
        thread->regs.gpr[reg] = frame->gpr[reg];
    }
    thread->regs.flags = frame->flags;
    thread_continue_at(thread, frame->rip);
    thread->clone_flags = 0;
    thread->lifetimes.control_block = cpu_fs_base();
    thread->signals.blocked = frame->mask & RESERVED_SIGNALS;
    thread->signals.restart = (int)frame->restart;
    SYS(prctl, PR_GET_TID_ADDRESS, &thread->clear_tid);
    SYS(sigaltstack, NULL, &thread->signals.stack);
    log_change_thread(thread);
}

bool arrival_join(struct thread *thread, struct attach_frame *frame)
{
    /* The frame's page may be guarded from here on. */
    const uint64_t mask = frame->mask;
    take_state(thread, frame);
    rseq_describe(request->rseq_offset, (unsigned)request->rseq_size);
    rseq_leave(thread);
    if (count_arrival(thread_arm(thread) == 0 ? ATTACH_UNDECIDED : ATTACH_NO_DISPATCH)) {
        decide(request->failure != ATTACH_UNDECIDED ? request->failure : start_process(thread));
    }
    while (request->outcome == ATTACH_UNDECIDED) {
        word_wait(&request->outcome, ATTACH_UNDECIDED, NULL);
    }
    if (request->outcome != ATTACH_DONE) {
        SYS(sigaltstack, &thread->signals.stack, NULL);
        departure_disarm(thread);
        resume_untraced(frame);
        return false;
    }
    mask_release(thread, mask & ~RESERVED_SIGNALS);
    guard_open(thread);
    lifetimes_thread_begin(thread, true);
    locals_find_running(thread);
    sync_arriving(thread);
    guard_close(thread);
    return true;
}
