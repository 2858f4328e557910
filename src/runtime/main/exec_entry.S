/* The contract is in start.h. */
#include "runtime/arch/asm.inc"

#define STACK_BYTES 16384
#define FIRST_FLAGS 0x202

    .section .bss.large, "aw", @nobits
    .p2align 4
    .skip STACK_BYTES
stack_top:
program_stack:
    .skip 8
destination:
    .skip 8

    .text
/* The program is to find its stack untouched, and its registers as the kernel left them. */
FUNCTION exec_entry
    .cfi_startproc
    .cfi_undefined rip
    mov %rsp, program_stack(%rip)
    lea stack_top(%rip), %rsp
    call start_injected
    mov %rax, destination(%rip)
    .irp name, eax, ecx, edx, ebx, ebp, esi, edi, r8d, r9d, r10d, r11d, r12d, r13d, r14d, r15d
    xor %\name, %\name
    .endr
    push $FIRST_FLAGS
    popfq
    mov program_stack(%rip), %rsp
    jmp *destination(%rip)
    .cfi_endproc
END exec_entry
