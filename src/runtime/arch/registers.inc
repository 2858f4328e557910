/* Macros that move the program's registers to and from the thread block. */
#include "runtime/arch/asm.inc"
#include "runtime/arch/offsets.h"

#define AWKWARD_FLAGS (FLAG_DIRECTION | FLAG_ALIGNMENT)

    .macro EACH_REGISTER action
    .set slot, THREAD_REGS
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    \action \name
    .set slot, slot + 8
    .endr
    .endm

    .macro SAVE name
    mov %\name, %gs:slot
    .endm

    .macro LOAD name
    mov %gs:slot, %\name
    .endm

/* Keeps the program's flags, and clears those that C code cannot run under. */
    .macro SAVE_FLAGS
    pushfq
    pop %rax
    mov %rax, %gs:THREAD_FLAGS
    test $AWKWARD_FLAGS, %eax
    jz 1f
    and $~AWKWARD_FLAGS, %eax
    push %rax
    popfq
1:
    .endm

/* popfq is slow, so it is kept for flags that sahf and an addition cannot set. Uses rax and rcx. */
    .macro LOAD_FLAGS
    mov %gs:THREAD_FLAGS, %eax
    test $AWKWARD_FLAGS, %eax
    jz 1f
    push %rax
    popfq
    jmp 2f
1:  mov %eax, %ecx
    shl $8, %eax
    shr $11, %ecx
    and $1, %ecx
    add $0x7f, %cl
    sahf
2:
    .endm
