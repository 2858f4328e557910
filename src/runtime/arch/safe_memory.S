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

FUNCTION safe_words_match
    xor %eax, %eax
    lea .Lreturn(%rip), %r11
    xor %r8d, %r8d
    jmp 2f
    .p2align 4
1:  mov (%rsi,%r8,4), %r9d
    mov (%rdi,%r9), %r9
    cmp (%rdx,%r8,8), %r9
    jne 3f
    inc %r8d
2:  cmp %ecx, %r8d
    jb 1b
    inc %eax
3:  ret
END safe_words_match

FUNCTION safe_words_match_in_page
    xor %eax, %eax
    lea .Lreturn(%rip), %r11
    xor %r10d, %r10d
    .p2align 4
1:  mov (%rsi,%r10,4), %r9d
    sub %r8d, %r9d
    cmp $4096, %r9d
    jae 2f
    add %r8d, %r9d
    mov (%rdi,%r9), %r9
    cmp (%rdx,%r10,8), %r9
    jne .Lreturn
    inc %r10d
    cmp %ecx, %r10d
    jb 1b
2:  mov %r10d, %eax
    ret
END safe_words_match_in_page

LABEL safe_end

FUNCTION safe_failed
    jmp *%r11
END safe_failed
