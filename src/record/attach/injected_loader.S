/* Code that the recorder copies into another process, and never runs itself. */
#include "record/attach/injected_loader.h"

#include <sys/syscall.h>

/* The headers that define these also declare C types. */
#define PROT_READ_AND_WRITE 0x3
#define RTLD_NOW_AND_NODELETE 0x1002

    .macro LABEL name
    .globl \name
\name:
    .endm

    .section .note.GNU-stack, "", @progbits
    .section .rodata

/* Calls dlopen and then unmaps itself. The recorder reads the address of any error text from %rdx at that munmap. */
LABEL injected_code
0:  lea 0b(%rip), %rbx
    lea INJECTED_STACK(%rbx), %rdi
    mov $INJECTED_SIZE - INJECTED_STACK, %esi
    mov $PROT_READ_AND_WRITE, %edx
    mov $SYS_mprotect, %eax
    syscall
    xor %edx, %edx
    test %eax, %eax
    jnz 2f
    lea INJECTED_SIZE(%rbx), %rsp
    call *INJECTED_ARGUMENTS + ARGUMENT_ERRNO_LOCATION(%rbx)
    mov %rax, %r12
    mov (%r12), %r13d
    lea INJECTED_ARGUMENTS + ARGUMENT_PATH(%rbx), %rdi
    mov $RTLD_NOW_AND_NODELETE, %esi
    call *INJECTED_ARGUMENTS + ARGUMENT_DLOPEN(%rbx)
    xor %edx, %edx
    test %rax, %rax
    jnz 1f
    call *INJECTED_ARGUMENTS + ARGUMENT_DLERROR(%rbx)
    mov %rax, %rdx
1:  mov %r13d, (%r12)
2:  mov INJECTED_ARGUMENTS + ARGUMENT_RESTORE_FRAME(%rbx), %rsp
    mov %rbx, %rdi
    mov $INJECTED_SIZE, %esi
    mov $SYS_munmap, %eax
    jmp *INJECTED_ARGUMENTS + ARGUMENT_SYSCALL_AND_RETURN(%rbx)
LABEL injected_code_end

LABEL injected_syscall_and_return
    syscall
    ret
LABEL injected_syscall_and_return_end

LABEL injected_restorer
    mov $SYS_rt_sigreturn, %rax
    syscall
LABEL injected_restorer_end
