/* Stores the vector or mask register numbered edi at rsi, or loads it from there, through a table of 16-byte steps. */
#include "runtime/arch/asm.inc"

    .macro MOVER name, writes, move, bank, numbers:vararg
FUNCTION \name
    lea 1f(%rip), %rax
    shl $4, %edi
    add %rdi, %rax
    jmp *%rax
    .p2align 4
1:
    .irp number, \numbers
    .p2align 4
    .if \writes
    \move (%rsi), %\bank\number
    .else
    \move %\bank\number, (%rsi)
    .endif
    ret
    .endr
END \name
    .endm

#define FIRST_8 0, 1, 2, 3, 4, 5, 6, 7
#define FIRST_16 FIRST_8, 8, 9, 10, 11, 12, 13, 14, 15
#define FIRST_32 FIRST_16, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

    MOVER vector_read_mm, 0, movq, mm, FIRST_8
    MOVER vector_read_xmm, 0, movups, xmm, FIRST_16
    MOVER vector_read_ymm, 0, vmovups, ymm, FIRST_16
    MOVER vector_read_zmm, 0, vmovups, zmm, FIRST_32
    MOVER vector_read_mask, 0, kmovq, k, FIRST_8
    MOVER vector_write_ymm, 1, vmovups, ymm, FIRST_16
    MOVER vector_write_mask, 1, kmovq, k, FIRST_8
