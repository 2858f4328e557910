/* The contract is in leave.h. */
#include "runtime/arch/registers.inc"

FUNCTION runtime_leave
    .cfi_startproc
    .cfi_undefined rip
    cmpl $0, %gs:THREAD_DEFERRED
    jne runtime_leave_trap
    LOAD_FLAGS
    EACH_REGISTER LOAD
    movl $0, %gs:THREAD_SITE
    jmp *%gs:THREAD_RESUME
LABEL runtime_leave_trap
    ud2
LABEL runtime_leave_end
    .cfi_endproc
END runtime_leave
