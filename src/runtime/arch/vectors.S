/* Stores the vector or mask register numbered edi at rsi, through a table of 16-byte steps. */
#include "runtime/arch/asm.inc"

    .macro READER name, store, bank, numbers:vararg
FUNCTION \name
    lea 1f(%rip), %rax
    shl $4, %edi
    add %rdi, %rax
    jmp *%rax
    .p2align 4
1:
    .irp number, \numbers
    .p2align 4
    \store %\bank\number, (%rsi)
    ret
    .endr
END \name
    .endm

#define FIRST_8 0, 1, 2, 3, 4, 5, 6, 7
#define FIRST_16 FIRST_8, 8, 9, 10, 11, 12, 13, 14, 15
#define FIRST_32 FIRST_16, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

    READER vector_read_mm, movq, mm, FIRST_8
    READER vector_read_xmm, movups, xmm, FIRST_16
    READER vector_read_ymm, vmovups, ymm, FIRST_16
    READER vector_read_zmm, vmovups, zmm, FIRST_32
    READER vector_read_mask, kmovq, k, FIRST_8
