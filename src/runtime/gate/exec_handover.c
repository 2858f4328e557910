#include "runtime/gate/exec_handover.h"

#include "format/writer.h"
#include "kernel/executable.h"
#include "runtime/arch/sys.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/program_memory.h"
#include "runtime/log/recorder.h"

int64_t executable_host_call(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    return SYS_PADDED(number, a, b, c, d, 0);
}

struct exec_request *handover_request(struct thread *thread)
{
    struct trace_header *trace = runtime.trace;
    struct process_meta *process = thread->process->meta;
    if (process == NULL) {
        return NULL;
    }
    struct exec_request *request = trace->mailbox_owner != 0 ? trace_begin_meta(trace, sizeof *request) : NULL;
    if (request == NULL) {
        process->obstacle = trace->mailbox_owner != 0 ? OBSTACLE_NOT_INJECTED : OBSTACLE_NO_RECORDER;
        return NULL;
    }
    request->state = PLAN_WANTED;
    request->process = trace_offset_of(trace, process);
    request->trace_address = (uintptr_t)trace;
    request->tid = thread->tid;
    trace_publish_meta(request, META_EXEC_REQUEST);
    trace_link(trace, &trace->newest_exec_request, request, &request->older);
    recorder_ring();
    const uint32_t obstacle = recorder_wait(&request->state) != NULL ? OBSTACLE_NO_RECORDER : request->obstacle;
    if (obstacle != OBSTACLE_NONE) {
        process->obstacle = (uint8_t)obstacle;
        handover_withdraw(request);
        return NULL;
    }
    /* This stands if the recorder dies before it has done its part. */
    process->obstacle = OBSTACLE_NO_RECORDER;
    return request;
}

void handover_withdraw(struct exec_request *request)
{
    request->withdrawn = 1;
    /* A fault stops the thread for its tracer, whatever signals it blocks, and does no harm if there is none. */
    uint64_t unused;
    program_load(USER_ADDRESS_END - PAGE_BYTES, &unused);
}
