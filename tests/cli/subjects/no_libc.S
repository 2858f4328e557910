/* Exits with 0 if it finds its registers, its flags and the stack below it as the kernel leaves them. */
    .globl _start, counter
    .text
_start:
    pushfq
    .irp name, rbx, rcx, rdx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    or %\name, %rax
    .endr
    pop %rbx
    xor $0x202, %rbx
    or %rbx, %rax
    rdfsbase %rbx
    or %rbx, %rax
    mov $-1024, %rcx
1:  or -8(%rsp, %rcx, 8), %rax
    inc %rcx
    jnz 1b
    movl $1, counter(%rip)
    xor %edi, %edi
    test %rax, %rax
    setnz %dil
    mov $231, %eax
    syscall

    .data
    .balign 4096
    .type counter, @object
    .size counter, 4
counter:
    .long 0

    .section .note.GNU-stack, "", @progbits
