/* The contracts are in thunk_run.h. */
#include "runtime/arch/registers.inc"

#define ARITHMETIC_FLAGS 0x8d5

    .macro CALL_THUNK
    .irp name, rbx, rbp, r12, r13, r14, r15
    push %\name
    .endr
    lea -8(%rsp), %rax
    mov %rax, %gs:THREAD_THUNK_RSP
    LOAD_FLAGS
    call *%rsi
    .endm

FUNCTION thunk_run
    CALL_THUNK
    SAVE_FLAGS
    jmp .Lthunk_done
LABEL thunk_run_plain
    testl $AWKWARD_FLAGS, %gs:THREAD_FLAGS
    jnz thunk_run
    CALL_THUNK
    lahf
    seto %al
    movzbl %ah, %ecx
    movzbl %al, %eax
    shl $11, %eax
    or %ecx, %eax
    mov %gs:THREAD_FLAGS, %ecx
    and $~ARITHMETIC_FLAGS, %ecx
    or %ecx, %eax
    mov %rax, %gs:THREAD_FLAGS
.Lthunk_done:
    mov $1, %eax
.Lthunk_return:
    movq $0, %gs:THREAD_THUNK_RSP
    .irp name, r15, r14, r13, r12, rbp, rbx
    pop %\name
    .endr
    ret
LABEL thunk_failed
    mov %gs:THREAD_THUNK_RSP, %rsp
    add $8, %rsp
    xor %eax, %eax
    jmp .Lthunk_return
END thunk_run

FUNCTION thunk_load_word
    mov (%rdi), %rax
    mov %rax, %gs:THREAD_SPILL
    ret
END thunk_load_word

FUNCTION thunk_store_word
    mov %gs:THREAD_SPILL, %rax
    mov %rax, (%rdi)
    ret
END thunk_store_word
