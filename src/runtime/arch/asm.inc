/* Macros for the .S files. */
    .macro LABEL name
    .globl \name
    .hidden \name
\name:
    .endm

    .macro FUNCTION name
    .p2align 4
    .type \name, @function
    LABEL \name
    .endm

    .macro END name
    .size \name, . - \name
    .endm

    .section .note.GNU-stack, "", @progbits
    .text
