/* The contracts are in safe_memory.h. */
#include "runtime/arch/asm.inc"

/* Each routine keeps its result so far in rax, and in r11 the place to go on from after a fault. */
LABEL safe_begin

FUNCTION safe_copy
    xor %eax, %eax
    lea .Lcopy_bytes(%rip), %r11
    cmp $256, %rdx
    jae .Lcopy_long
.Lcopy_words:
    lea 8(%rax), %rcx
    cmp %rdx, %rcx
    ja .Lcopy_bytes
    mov (%rsi,%rax), %r8
    mov %r8, (%rdi,%rax)
    mov %rcx, %rax
    jmp .Lcopy_words
.Lcopy_bytes:
    lea .Lreturn(%rip), %r11
1:  cmp %rdx, %rax
    jae .Lreturn
    movzbl (%rsi,%rax), %ecx
    mov %cl, (%rdi,%rax)
    inc %rax
    jmp 1b
.Lcopy_long:
    lea 2f(%rip), %r11
    mov %rdx, %rcx
    rep movsb
    mov %rdx, %rax
.Lreturn:
    ret
2:  mov %rdx, %rax
    sub %rcx, %rax
    sub %rax, %rsi
    sub %rax, %rdi
    jmp .Lcopy_bytes
END safe_copy

FUNCTION safe_store
    xor %eax, %eax
    lea .Lreturn(%rip), %r11
    mov (%rsi), %rcx
    cmp $4, %edx
    ja 8f
    je 4f
    cmp $2, %edx
    je 2f
    mov %cl, (%rdi)
    jmp 9f
2:  mov %cx, (%rdi)
    jmp 9f
4:  mov %ecx, (%rdi)
    jmp 9f
8:  mov %rcx, (%rdi)
    mov -8(%rsi,%rdx), %rcx
    cmp $8, %edx
    je 9f
    mov %rcx, 8(%rdi)
9:  inc %eax
    ret
END safe_store

FUNCTION safe_rewrite
    xor %eax, %eax
    lea .Lreturn(%rip), %r11
    lock orb $0, (%rdi)
    inc %eax
    ret
END safe_rewrite

/* The loop is unrolled since its jumps would push the program's own out of the branch predictor's history. */
FUNCTION safe_first_difference
    lea 3f(%rip), %r11
    mov %rdi, %rax
1:  .rept 16
    mov (%rax), %rdx
    mov (%rdx), %rdx
    cmp 8(%rax), %rdx
    jne 2f
    add $16, %rax
    .endr
    jmp 1b
3:  mov 8(%rax), %rdx
2:  ret
END safe_first_difference

LABEL safe_end

FUNCTION safe_failed
    jmp *%r11
END safe_failed
