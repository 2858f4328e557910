/* The contract is in blocks.h. */
#include "runtime/arch/asm.inc"
#include "runtime/arch/offsets.h"

/* The program may be on its way here when the runtime detaches, and runtime.trace and GS go. */
FUNCTION heap_enter
    .cfi_startproc
    cmpq $0, runtime(%rip)
    je heap_untraced
    movl $SITE_INDEX_HEAP, %gs:THREAD_SITE
LABEL heap_entered
    jmp *%gs:THREAD_ENTER
    .cfi_endproc
END heap_enter
