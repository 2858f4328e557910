/* The contracts are in dispatch.h. */
#include "runtime/arch/registers.inc"

/* Lets a debugger walk from the runtime's stack to the program's frames: rbx holds the thread block meanwhile. */
    .macro SAVED_AT dwarf, offset
    .cfi_escape 0x10, \dwarf, 3, 0x73, (\offset & 0x7f) | 0x80, \offset >> 7
    .endm

FUNCTION runtime_enter
    .cfi_startproc
    .cfi_signal_frame
    .cfi_undefined rip
    EACH_REGISTER SAVE
    mov %gs:THREAD_STACK_TOP, %rsp
    SAVE_FLAGS
    mov %gs:THREAD_SELF, %rbx
    .cfi_escape 0x0f, 3, 0x73, THREAD_REGS + 4 * 8, 0x06
    SAVED_AT 16, THREAD_RIP
    SAVED_AT 3, (THREAD_REGS + 3 * 8)
    SAVED_AT 6, (THREAD_REGS + 5 * 8)
    .irp number, 12, 13, 14, 15
    SAVED_AT \number, (THREAD_REGS + \number * 8)
    .endr
    mov %rbx, %rdi
    call dispatch
    test %rax, %rax
    jz runtime_leave
    mov %rbx, %rdi
    mov %rax, %rsi
    lea 1f(%rip), %rax
    push %rax
    jmp gate_run
1:  mov %gs:THREAD_STACK_TOP, %rsp
    mov %gs:THREAD_SELF, %rbx
    mov %rbx, %rdi
    call dispatch_end
    jmp runtime_leave
    .cfi_endproc
END runtime_enter

FUNCTION start_enter
    jmp runtime_enter
END start_enter

FUNCTION site_failed
    mov %gs:THREAD_SELF, %rdi
    call rescue_site
    jmp runtime_leave
END site_failed
