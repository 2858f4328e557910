#include "runtime/process/process.h"

#include "format/writer.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/views.h"
#include "runtime/log/file.h"
#include "runtime/log/hold.h"
#include "runtime/objects/line_locks.h"
#include "runtime/objects/registry.h"
#include "runtime/objects/unlocked.h"

#include <linux/prctl.h>

void process_announce(struct process *process, uint32_t parent_space)
{
    struct trace_header *trace = runtime.trace;
    struct process_meta *meta = trace != NULL ? trace_begin_meta(trace, sizeof *meta) : NULL;
    process->meta = meta;
    if (meta != NULL) {
        meta->pid = process->pid;
        meta->pid_namespace = process->pid_namespace;
        meta->parent_pid = process->parent_pid;
        meta->space = runtime.space;
        meta->parent_space = parent_space;
        meta->state = PROCESS_RUNNING;
        SYS(prctl, PR_GET_NAME, meta->name);
        trace_publish_meta(meta, META_PROCESS);
        trace_link(trace, &trace->newest_process, meta, &meta->older);
    }
}

static bool is_named(const struct process_meta *meta, const struct process *viewer, uint32_t pid)
{
    return meta->pid == pid &&
           (meta->pid_namespace == viewer->pid_namespace || meta->pid_namespace == 0 || viewer->pid_namespace == 0);
}

const struct process_meta *process_find(const struct process *viewer, uint32_t pid, enum process_search search)
{
    enum { MOST_RECENT = 64 };
    uint64_t offset = runtime.trace->newest_process;
    for (size_t seen = 0; offset != 0 && (search == ALL_PROCESSES || seen < MOST_RECENT); seen++) {
        const struct process_meta *meta = trace_at(runtime.trace, offset);
        if (is_named(meta, viewer, pid)) {
            return meta;
        }
        offset = meta->older;
    }
    return NULL;
}

static bool replace_predecessor(struct trace_header *trace, const struct process *process)
{
    for (uint64_t offset = trace->newest_process; offset != 0;) {
        struct process_meta *meta = trace_at(trace, offset);
        uint32_t execing = PROCESS_EXECING;
        if (is_named(meta, process, process->pid) &&
            atomic_compare_exchange_strong(&meta->state, &execing, PROCESS_REPLACED)) {
            return true;
        }
        offset = meta->older;
    }
    return false;
}

void process_join(struct process *process)
{
    /* The new record comes first, so that at every moment some record says that the process is traced. */
    process_announce(process, 0);
    if (!replace_predecessor(runtime.trace, process)) {
        runtime.trace->processes++;
    }
}

void process_abandon_thread(struct thread *thread)
{
    unlocked_end(thread);
    lines_abandon(thread);
    locks_abandon(thread->lock_owner);
    guard_abandon_views(thread);
}

void process_freeze(struct thread *thread, struct buffer *records)
{
    if (thread->process->shares_parents_memory) {
        return;
    }
    runtime_lock();
    lines_lock_all(thread);
    if (records != NULL) {
        hold_begin(thread);
    }
    registry_log_all(thread, STEP_LEAVE, 0, records);
    registry_count_holder(-1);
    runtime.frozen = true;
}

void process_thaw(struct thread *thread, struct buffer *records)
{
    if (thread->process->shares_parents_memory) {
        return;
    }
    runtime.frozen = false;
    const bool can_amend = hold_confirm(thread);
    for (size_t i = 0; can_amend && i < records->size / sizeof(void *); i++) {
        struct object_record *record = ((void **)records->bytes)[i];
        /* A ring may have recycled it. */
        if (RECORD_TYPE(record->timed.head) == RECORD_OBJECT && record->step == STEP_LEAVE) {
            record->step = STEP_RESTATE;
        }
    }
    if (!can_amend) {
        registry_log_all(thread, STEP_RESTATE, 0, NULL);
    }
    hold_end(thread);
    records->size = 0;
    registry_count_holder(1);
    lines_unlock_all(thread);
    runtime_unlock();
}

void process_end(struct thread *thread, enum process_state state)
{
    struct trace_header *trace = runtime.trace;
    if (trace == NULL) {
        return;
    }
    /* The kernel is about to mark the robust mutexes that each thread holds, for other processes to see. */
    if (!thread->process->shares_parents_memory && guard_has_shared_pages()) {
        guard_lift(0, USER_ADDRESS_END);
    }
    if (thread->process->meta != NULL) {
        thread->process->meta->state = state;
    }
    trace->latest = trace_host_clock();
    if (--trace->processes == 0 && trace->recorder_pid == 0) {
        trace_file_finish(trace);
    }
}
