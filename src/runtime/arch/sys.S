/* The contracts are in sys.h. */
#include "runtime/arch/asm.inc"
#include "runtime/arch/offsets.h"

#include <sys/syscall.h>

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
