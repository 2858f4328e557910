/* The contracts are in attempt.h. */
#include "runtime/arch/asm.inc"
#include "runtime/arch/offsets.h"

FUNCTION attempt
    .cfi_startproc
    .irp name, rbx, rbp, r12, r13, r14, r15
    push %\name
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \name, 0
    .endr
    push %gs:THREAD_ATTEMPT_RSP
    .cfi_adjust_cfa_offset 8
    mov %rsp, %gs:THREAD_ATTEMPT_RSP
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    call *%rax
    mov $1, %eax
    jmp 1f
LABEL attempt_failed
    xor %eax, %eax
1:  pop %gs:THREAD_ATTEMPT_RSP
    .cfi_adjust_cfa_offset -8
    .irp name, r15, r14, r13, r12, rbp, rbx
    pop %\name
    .cfi_adjust_cfa_offset -8
    .endr
    ret
    .cfi_endproc
END attempt
