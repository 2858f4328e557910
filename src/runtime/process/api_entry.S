/* The contract is in api.h. */
#include "runtime/arch/asm.inc"
#include "runtime/arch/offsets.h"

/* The runtime may have detached since the program began this call. Then runtime.trace is NULL, and GS is not ours. */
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
