/* Code that the recorder copies into another process, and never runs itself. remote_calls.c has its contract. */
#include "format/call_tag.h"

#include <sys/syscall.h>

#define SET_MASK 2

    .macro LABEL name
    .globl \name
\name:
    .endm

    .section .note.GNU-stack, "", @progbits
    .section .rodata

/* It changes neither the flags nor the stack. */
LABEL call_stub
    mov %r11d, %eax
    syscall
LABEL call_stub_return
    mov $SYS_rt_sigprocmask, %eax
    mov $SET_MASK, %edi
    lea 1f(%rip), %rsi
    mov $0, %edx
    mov $8, %r10d
    movabs $OWN_CALL_TAG << 32, %r9
    syscall
    .set slot, 8
    .irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    mov 1f + slot(%rip), %\name
    .set slot, slot + 8
    .endr
    jmp *1f + slot(%rip)
1:
LABEL call_stub_end
