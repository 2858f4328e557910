/* The contract is in blocks.h. */
#include "runtime/arch/asm.inc"
#include "runtime/arch/offsets.h"

/* The runtime may have detached since the program began this call. Then runtime.trace is NULL, and GS is not ours. */
FUNCTION heap_enter
    .cfi_startproc
    cmpq $0, runtime(%rip)
    je heap_untraced
    movl $SITE_INDEX_HEAP, %gs:THREAD_SITE
LABEL heap_entered
    jmp *%gs:THREAD_ENTER
    .cfi_endproc
END heap_enter
