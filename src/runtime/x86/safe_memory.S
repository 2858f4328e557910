/* core/safe_memory.h, and the few string functions that the compiler and Zydis expect. */
#include "runtime/x86/asm.inc"

/* Each routine keeps its result so far in rax, and in r11 the place to go on from after a fault. */
LABEL safe_begin

FUNCTION safe_read
LABEL safe_write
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
END safe_read

FUNCTION safe_string_size
    xor %eax, %eax
    lea .Lreturn(%rip), %r11
1:  cmp %rsi, %rax
    jae .Lreturn
    movzbl (%rdi,%rax), %ecx
    inc %rax
    test %ecx, %ecx
    jnz 1b
    ret
END safe_string_size

FUNCTION safe_load
    xor %eax, %eax
    lea .Lreturn(%rip), %r11
    mov (%rdi), %rcx
    mov %rcx, (%rsi)
    inc %eax
    ret
END safe_load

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

LABEL safe_end

FUNCTION safe_failed
    jmp *%r11
END safe_failed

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
