/* The contracts are in entry.h. */
#include "runtime/x86/asm.inc"
#include "runtime/x86/offsets.h"

#include <sys/syscall.h>

#define ARITHMETIC_FLAGS 0x8d5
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

    .macro LOAD_SYSCALL_ARGUMENTS
    mov %rdi, %rax
    mov 40(%rsi), %r9
    mov 32(%rsi), %r8
    mov 24(%rsi), %r10
    mov 16(%rsi), %rdx
    mov (%rsi), %rdi
    mov 8(%rsi), %rsi
    .endm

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
    call site_run
LABEL runtime_leave
    cmpl $0, %gs:THREAD_DEFERRED
    jne runtime_leave_trap
    .cfi_undefined rip
    LOAD_FLAGS
    EACH_REGISTER LOAD
    movl $0, %gs:THREAD_SITE
    jmp *%gs:THREAD_RESUME
LABEL runtime_leave_trap
    ud2
LABEL runtime_leave_end
    .cfi_endproc
END runtime_enter

/* The program may be on its way to these two when the runtime detaches, and runtime.trace and GS go. */
FUNCTION api_enter
    .cfi_startproc
    cmpq $0, runtime(%rip)
    je 1f
    movl $SITE_INDEX_API, %gs:THREAD_SITE
LABEL api_entered
    jmp runtime_enter
1:  xor %eax, %eax
    ret
    .cfi_endproc
END api_enter

FUNCTION heap_enter
    .cfi_startproc
    cmpq $0, runtime(%rip)
    je heap_untraced
    movl $SITE_INDEX_HEAP, %gs:THREAD_SITE
LABEL heap_entered
    jmp runtime_enter
    .cfi_endproc
END heap_enter

FUNCTION start_enter
    jmp runtime_enter
END start_enter

    .macro CALL_THUNK
    .irp name, rbx, rbp, r12, r13, r14, r15
    push %\name
    .endr
    lea -8(%rsp), %rax
    mov %rax, %gs:THREAD_THUNK_RSP
    LOAD_FLAGS
    call *%rsi
    .endm

FUNCTION thunk_run
    CALL_THUNK
    SAVE_FLAGS
    jmp .Lthunk_done
LABEL thunk_run_plain
    testl $AWKWARD_FLAGS, %gs:THREAD_FLAGS
    jnz thunk_run
    CALL_THUNK
    lahf
    seto %al
    movzbl %ah, %ecx
    movzbl %al, %eax
    shl $11, %eax
    or %ecx, %eax
    mov %gs:THREAD_FLAGS, %ecx
    and $~ARITHMETIC_FLAGS, %ecx
    or %ecx, %eax
    mov %rax, %gs:THREAD_FLAGS
.Lthunk_done:
    mov $1, %eax
.Lthunk_return:
    movq $0, %gs:THREAD_THUNK_RSP
    .irp name, r15, r14, r13, r12, rbp, rbx
    pop %\name
    .endr
    ret
LABEL thunk_failed
    mov %gs:THREAD_THUNK_RSP, %rsp
    add $8, %rsp
    xor %eax, %eax
    jmp .Lthunk_return
END thunk_run

FUNCTION thunk_load_word
    mov (%rdi), %rax
    mov %rax, %gs:THREAD_SPILL
    ret
END thunk_load_word

FUNCTION thunk_store_word
    mov %gs:THREAD_SPILL, %rax
    mov %rax, (%rdi)
    ret
END thunk_store_word

/* The kernel restarts a call by moving back onto the syscall instruction, so that case lies in the window too. */
FUNCTION gate_syscall
    .cfi_startproc
    LOAD_SYSCALL_ARGUMENTS
LABEL gate_window
    cmpl $0, %gs:THREAD_DEFERRED
    jne gate_restart
    syscall
LABEL gate_window_end
    mov %rax, %gs:THREAD_CALL_RESULT
    ret
LABEL gate_restart
    mov $CALL_RESTART, %rax
    ret
    .cfi_endproc
END gate_syscall

FUNCTION gate_legacy_syscall
    push %rbx
    push %rbp
    mov %gs:THREAD_REGS, %rax
    mov %gs:THREAD_REGS + 1 * 8, %rcx
    mov %gs:THREAD_REGS + 2 * 8, %rdx
    mov %gs:THREAD_REGS + 3 * 8, %rbx
    mov %gs:THREAD_REGS + 5 * 8, %rbp
    mov %gs:THREAD_REGS + 6 * 8, %rsi
    mov %gs:THREAD_REGS + 7 * 8, %rdi
    int $0x80
    pop %rbp
    pop %rbx
    ret
END gate_legacy_syscall

FUNCTION gate_clone
    push %rbx
    mov %rdx, %rbx
    LOAD_SYSCALL_ARGUMENTS
    syscall
    test %rax, %rax
    jz 1f
    pop %rbx
    ret
1:  wrgsbase %rbx
    mov %gs:THREAD_STACK_TOP, %rsp
    mov %rbx, %rdi
    call clone_child_start
    jmp runtime_leave
END gate_clone

FUNCTION clone_and_call
    mov %rsi, %r10
    xor %esi, %esi
    movabs $OWN_CALL_TAG << 32, %r9
    mov $SYS_clone, %eax
    syscall
    test %rax, %rax
    jz 1f
    ret
1:  mov %rdx, %rdi
    push %r9
    call *%r10
    pop %r9
    xor %edi, %edi
    mov $SYS_exit, %eax
    syscall
    hlt
END clone_and_call

/* Once the block is marked unused another thread may take it, so nothing here touches the stack. */
FUNCTION gate_exit
    mov %rdi, %rax
    mov %rsi, %rdi
    movl $0, %gs:THREAD_IN_USE
    syscall
    hlt
END gate_exit

/* Lets a debugger walk from the handler to what it interrupted: rsp points at the context. An unwinder looks a return
 * address up one byte early, so the rules start before the function. */
    .cfi_startproc simple
    .cfi_signal_frame
    .cfi_escape 0x0f, 4, 0x77, 160 | 0x80, 1, 0x06
    .set slot, 40
    .irp dwarf, 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16
    .cfi_escape 0x10, \dwarf, 3, 0x77, (slot & 0x7f) | 0x80, slot >> 7
    .set slot, slot + 8
    .endr
    nop
FUNCTION signal_restorer
    movabs $OWN_CALL_TAG << 32, %r9
    mov $SYS_rt_sigreturn, %eax
    syscall
    hlt
    .cfi_endproc
END signal_restorer
