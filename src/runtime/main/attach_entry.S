/* The contracts are in attach.h. */
#include "runtime/arch/asm.inc"
#include "runtime/arch/offsets.h"

#include <sys/syscall.h>

#define ATTACH_FRAME_MASK 16
#define ATTACH_FRAME_REGISTERS 24
#define ATTACH_FRAME_FLAGS 152
#define SET_MASK 2
#define FRAME_COMPONENTS 472

FUNCTION attach_entry
    .cfi_startproc
    .cfi_undefined rip
    mov %rsp, %rbx
    and $-16, %rsp
    mov %rbx, %rdi
    call arrival_take_block
    test %rax, %rax
    jz 1f
    mov %gs:THREAD_STACK_TOP, %rsp
    mov %rax, %rdi
    mov %rbx, %rsi
    call arrival_join
    test %al, %al
    jnz runtime_leave
1:  mov %rbx, %rsp
    jmp .Lgo_on

LABEL depart_without_sigreturn
    mov %rdi, %rsp
    mov %rdx, %rdi
    mov FRAME_COMPONENTS(%rsi), %eax
    mov FRAME_COMPONENTS + 4(%rsi), %edx
    xrstor64 (%rsi)
    xor %esi, %esi
    movabs $OWN_CALL_TAG << 32, %r9
    mov $SYS_sigaltstack, %eax
    syscall

.Lgo_on:
    mov $SET_MASK, %edi
    lea ATTACH_FRAME_MASK(%rsp), %rsi
    xor %edx, %edx
    mov $8, %r10d
    movabs $OWN_CALL_TAG << 32, %r9
    mov $SYS_rt_sigprocmask, %eax
    syscall
    /* Only iretq sets the stack pointer, the flags and the instruction pointer at once. */
    lea ATTACH_FRAME_REGISTERS(%rsp), %r15
    mov %ss, %eax
    push %rax
    push 4 * 8(%r15)
    push ATTACH_FRAME_FLAGS - ATTACH_FRAME_REGISTERS(%r15)
    mov %cs, %eax
    push %rax
    push ATTACH_FRAME_FLAGS + 8 - ATTACH_FRAME_REGISTERS(%r15)
    /* The fifth word is rsp's slot. It is loaded into rbp, which the sixth then overwrites. */
    .set slot, 0
    .irp name, rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    mov slot(%r15), %\name
    .set slot, slot + 8
    .endr
    iretq
    .cfi_endproc
END attach_entry

FUNCTION depart_by_sigreturn
    mov %rdi, %rsp
    jmp signal_restorer
END depart_by_sigreturn
