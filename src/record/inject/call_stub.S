/* Code that the recorder copies into another process, and never runs itself. It changes neither the flags nor the stack,
 * and only the registers that the stub restores. */
#include "format/call_tag.h"

#include <sys/syscall.h>

/* The headers that define these also declare C types. */
#define SET_MASK 2
#define SIGNAL_WINCH 28
#define OPEN_TO_READ_CLOEXEC 0x80000
#define PROT_READ_AND_WRITE 0x3
#define PROT_READ_AND_EXEC 0x5
#define MAP_PRIVATE_AND_FIXED 0x12

    .macro LABEL name
    .globl \name
\name:
    .endm

    .macro CALL number
    mov $\number, %eax
    syscall
    .endm

    .section .note.GNU-stack, "", @progbits
    .section .rodata

/* remote_calls.c has the contract, and struct saved_state, which follows the code. */
LABEL call_stub
    mov %r11d, %eax
    syscall
    mov %rax, %r8
LABEL call_stub_report
    movabs $OWN_CALL_TAG << 32, %r9
    CALL SYS_getpid
    mov %eax, %edi
    CALL SYS_gettid
    mov %eax, %esi
    mov $SIGNAL_WINCH, %edx
    CALL SYS_tgkill
    mov $SET_MASK, %edi
    lea 1f(%rip), %rsi
    mov $0, %edx
    mov $8, %r10d
    CALL SYS_rt_sigprocmask
LABEL call_stub_stopped
    lea 1f + 8(%rip), %rsi
    CALL SYS_rt_sigprocmask
    .set slot, 16
    .irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    mov 1f + slot(%rip), %\name
    .set slot, slot + 8
    .endr
    jmp *1f + slot(%rip)
1:
LABEL call_stub_end

/* injection.c has the contract, and struct mapping_orders, which follows the code. */
#define ORDER_SIZE 40

    .macro MAP_CODE order
    mov \order(%rip), %rdi
    mov $OPEN_TO_READ_CLOEXEC, %esi
    movabs $OWN_CALL_TAG << 32, %r9
    CALL SYS_open
    mov %eax, %eax
    lea (%r9, %rax), %r8
    mov \order + 8(%rip), %rdi
    mov \order + 16(%rip), %rsi
    mov $PROT_READ_AND_EXEC, %edx
    mov $MAP_PRIVATE_AND_FIXED, %r10d
    mov $0, %r9d
    CALL SYS_mmap
    mov %r8d, %edi
    CALL SYS_close
    .endm

    .macro OPEN_DATA order
    mov \order + 24(%rip), %rdi
    mov \order + 32(%rip), %rsi
    mov $PROT_READ_AND_WRITE, %edx
    movabs $OWN_CALL_TAG << 32, %r9
    CALL SYS_mprotect
    .endm

LABEL mapping_code
    MAP_CODE 1f
    MAP_CODE (1f + ORDER_SIZE)
    OPEN_DATA 1f
    mov %rax, %r8
    OPEN_DATA (1f + ORDER_SIZE)
    lea (%r8, %rax), %r8
    jmp *1f + 2 * ORDER_SIZE(%rip)
1:
LABEL mapping_code_end
