/* For cfi_test.c: frame descriptions that compilers seldom or never write. The code is never run. */
    .text
    .globl rare_rules, rare_rules_end, long_rules, long_rules_end
    .globl unknown_instruction, restores_too_often, remembers_too_often, unknown_expression

rare_rules:
    .cfi_startproc
    nop
    .cfi_escape 0x12, 6, 0x7e /* def_cfa_sf rbp, 16 */
    .skip 100
    .cfi_escape 0x13, 0x7c /* def_cfa_offset_sf 32 */
    .skip 300
    .cfi_escape 0x05, 3, 2 /* offset_extended rbx, -16 */
    .skip 70000
    .cfi_offset %rbp, 24
    nop
    .cfi_escape 0x2e, 16 /* GNU_args_size 16 */
    .cfi_escape 0x06, 3  /* restore_extended rbx */
    .cfi_same_value %rbp
    .irp dwarf, 0, 1, 2, 3, 4, 5, 6, 7, 8, 15
    nop
    .cfi_register %rip, \dwarf
    .cfi_def_cfa_register \dwarf
    .endr
    nop
    .cfi_restore %rip
    .cfi_remember_state
    .cfi_escape 0x10, 6, 2, 0x76, 0x08 /* expression rbp, [rbp + 8] */
    nop
    .cfi_remember_state
    .cfi_escape 0x16, 3, 2, 0x77, 0x78 /* val_expression rbx, rsp - 8 */
    nop
    .cfi_escape 0x0f, 5, 0x76, 0x70, 0x06, 0x23, 8 /* def_cfa_expression [rbp - 16] + 8 */
    nop
    .cfi_def_cfa %rsp, 8
    nop
    .cfi_restore_state
    nop
    .cfi_restore_state
    .cfi_undefined %rip
    nop
    .cfi_endproc
rare_rules_end:

/* Long enough for the reader to keep its place between calls. */
long_rules:
    .cfi_startproc
    .rept 200
    nop
    .cfi_adjust_cfa_offset 8
    .cfi_remember_state
    .cfi_rel_offset %rbp, 0
    nop
    .cfi_restore_state
    .endr
    nop
    .cfi_endproc
long_rules_end:

/* Each of these is sound at its first byte, and cannot be followed at its second. */
.macro FAULTY name, bytes:vararg
\name:
    .cfi_startproc
    nop
    .cfi_escape \bytes
    nop
    .cfi_endproc
.endm

FAULTY unknown_instruction, 0x2d, 0 /* GNU_window_save, which is for SPARC; the linker refuses a made-up one */
FAULTY restores_too_often, 0x0b
FAULTY remembers_too_often, 0x0a, 0x0a, 0x0a, 0x0a, 0x0a, 0x0a, 0x0a, 0x0a, 0x0a
FAULTY unknown_expression, 0x0f, 3, 0x77, 8, 0x1f /* def_cfa_expression -(rsp + 8) */

    .section .note.GNU-stack, "", @progbits
