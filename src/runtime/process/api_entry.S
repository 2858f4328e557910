/* The contract is in api.h. */
#include "runtime/arch/asm.inc"
#include "runtime/arch/offsets.h"

/* The program may be on its way here when the runtime detaches, and runtime.trace and GS go. */
FUNCTION api_enter
    .cfi_startproc
    cmpq $0, runtime(%rip)
    je 1f
    movl $SITE_INDEX_API, %gs:THREAD_SITE
LABEL api_entered
    jmp *%gs:THREAD_ENTER
1:  xor %eax, %eax
    ret
    .cfi_endproc
END api_enter
