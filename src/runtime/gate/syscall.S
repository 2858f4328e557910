/* The contracts are in syscall.h. */
#include "runtime/arch/asm.inc"
#include "runtime/arch/offsets.h"

    .macro LOAD_SYSCALL_ARGUMENTS
    mov %rdi, %rax
    mov 40(%rsi), %r9
    mov 32(%rsi), %r8
    mov 24(%rsi), %r10
    mov 16(%rsi), %rdx
    mov (%rsi), %rdi
    mov 8(%rsi), %rsi
    .endm

/* The kernel restarts a call by moving back onto the syscall instruction, so that case lies in the restartable region too.
 * Then rcx holds the return address. */
FUNCTION gate_enter_kernel
    .cfi_startproc
    .cfi_def_cfa_offset 0
    .cfi_register rip, r12
    LOAD_SYSCALL_ARGUMENTS
    xor %ecx, %ecx
LABEL gate_restartable
    cmpl $0, %gs:THREAD_DEFERRED
    jne gate_restart
    syscall
LABEL gate_restartable_end
    mov %rax, %gs:THREAD_CALL_RESULT
    jmp *%r12
LABEL gate_restart
    mov $CALL_RESTART, %rax
    jmp *%r12
    .cfi_endproc
END gate_enter_kernel

FUNCTION gate_legacy_syscall
    push %rbx
    push %rbp
    mov %gs:THREAD_REGS, %rax
    mov %gs:THREAD_REGS + 1 * 8, %rcx
    mov %gs:THREAD_REGS + 2 * 8, %rdx
    mov %gs:THREAD_REGS + 3 * 8, %rbx
    mov %gs:THREAD_REGS + 5 * 8, %rbp
    mov %gs:THREAD_REGS + 6 * 8, %rsi
    mov %gs:THREAD_REGS + 7 * 8, %rdi
    int $0x80
    pop %rbp
    pop %rbx
    ret
END gate_legacy_syscall

FUNCTION gate_clone
    push %rbx
    mov %rdx, %rbx
    LOAD_SYSCALL_ARGUMENTS
    syscall
    test %rax, %rax
    jz 1f
    pop %rbx
    ret
1:  wrgsbase %rbx
    mov %gs:THREAD_STACK_TOP, %rsp
    mov %rbx, %rdi
    call clone_child_start
    jmp runtime_leave
END gate_clone

/* Once the block is marked unused another thread may take it, so nothing here touches the stack. */
FUNCTION gate_exit
    mov %rdi, %rax
    mov %rsi, %rdi
    movl $0, %gs:THREAD_IN_USE
    syscall
    hlt
END gate_exit
