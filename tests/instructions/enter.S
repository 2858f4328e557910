/* Loads a whole machine state, jumps to a case, and stores the state with which the case comes back. */
#include "machine.h"

#define FOR_EACH_REGISTER .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15

.macro extended_state instruction, area
    mov machine_components(%rip), %eax
    xor %edx, %edx
    \instruction \area(%rip)
.endm

    .text
    .globl machine_enter, machine_leave
machine_enter:
    .irp name, rbx, rbp, r12, r13, r14, r15
    push %\name
    .endr
    mov %rsp, host_stack(%rip)
    mov %rdi, entry(%rip)
    extended_state xsave64, host_extended
    extended_state xrstor64, machine_live
    pushq machine_live + MACHINE_FLAGS(%rip)
    popfq
    .set at, MACHINE_REGISTERS
    FOR_EACH_REGISTER
    mov machine_live + at(%rip), %\name
    .set at, at + 8
    .endr
    jmp *entry(%rip)

machine_leave:
    .set at, MACHINE_REGISTERS
    FOR_EACH_REGISTER
    mov %\name, machine_live + at(%rip)
    .set at, at + 8
    .endr
    mov host_stack(%rip), %rsp
    pushfq
    popq machine_live + MACHINE_FLAGS(%rip)
    cld
    extended_state xsave64, machine_live
    extended_state xrstor64, host_extended
    .irp name, r15, r14, r13, r12, rbp, rbx
    pop %\name
    .endr
    ret

    .bss
    .balign 64
host_extended: .skip MACHINE_EXTENDED_SIZE
host_stack: .skip 8
entry: .skip 8

    .section .note.GNU-stack, "", @progbits
