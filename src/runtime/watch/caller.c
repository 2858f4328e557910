#include "runtime/watch/caller.h"

#include "runtime/code/policy.h"
#include "runtime/guard/program_memory.h"
#include "runtime/guard/views.h"

void return_to_caller(struct thread *thread)
{
    program_load(thread->regs.gpr[RSP], &thread->regs.rip);
    guard_close(thread);
    thread->resume = patch_stand_in(thread->regs.rip);
    /* The return address is popped last, since recovery from an earlier fault makes the program repeat the call. */
    atomic_signal_fence(memory_order_seq_cst);
    thread->regs.gpr[RSP] += sizeof thread->regs.rip;
}
