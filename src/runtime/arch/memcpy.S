/* The runtime's own memcpy and memset, for the compiler and Zydis to call. */
#include "runtime/arch/asm.inc"

/* glibc's would use vector registers, and read tunables from a page that may be guarded. */
FUNCTION memcpy
    mov %rdi, %rax
    cmp $128, %rdx
    jae 3f
    xor %ecx, %ecx
    cmp $8, %rdx
    jb 2f
    sub $8, %rdx
1:  mov (%rsi,%rcx), %r8
    mov %r8, (%rdi,%rcx)
    add $8, %rcx
    cmp %rdx, %rcx
    jb 1b
    mov (%rsi,%rdx), %r8
    mov %r8, (%rdi,%rdx)
    ret
4:  movzbl (%rsi,%rcx), %r8d
    mov %r8b, (%rdi,%rcx)
    inc %ecx
2:  cmp %edx, %ecx
    jb 4b
    ret
3:  mov %rdx, %rcx
    rep movsb
    ret
END memcpy

FUNCTION memset
    mov %rdi, %r8
    mov %esi, %eax
    mov %rdx, %rcx
    rep stosb
    mov %r8, %rax
    ret
END memset
