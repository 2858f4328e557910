/* The contract is in restart.h. */
#include "runtime/arch/asm.inc"
#include "runtime/arch/offsets.h"

#include <sys/syscall.h>

#define CONTEXT_R8 40
#define CONTEXT_RSP 160
#define CONTEXT_RIP 168
#define CONTEXT_FLAGS 176
#define CONTEXT_VECTORS 224
#define CONTEXT_MASK 296
#define FRAME_COMPONENTS 472
#define SET_MASK 2

FUNCTION restart_return
    mov CONTEXT_VECTORS(%rdi), %rsi
    mov FRAME_COMPONENTS(%rsi), %eax
    mov FRAME_COMPONENTS + 4(%rsi), %edx
    xrstor64 (%rsi)
    push %rdi
    mov %ss, %eax
    push %rax
    push CONTEXT_RSP(%rdi)
    push CONTEXT_FLAGS(%rdi)
    mov %cs, %eax
    push %rax
    push CONTEXT_RIP(%rdi)
LABEL restart_return_begin
    lea CONTEXT_MASK(%rdi), %rsi
    mov $SET_MASK, %edi
    xor %edx, %edx
    mov $8, %r10d
    movabs $OWN_CALL_TAG << 32, %r9
    mov $SYS_rt_sigprocmask, %eax
    syscall
    mov 40(%rsp), %rcx
    .set slot, CONTEXT_R8
    .irp name, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx
    mov slot(%rcx), %\name
    .set slot, slot + 8
    .endr
    iretq
LABEL restart_return_end
END restart_return
