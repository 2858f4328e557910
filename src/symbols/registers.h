/* The general registers, as the instruction set numbers them. */
#ifndef ICHNAEA_SYMBOLS_REGISTERS_H
#define ICHNAEA_SYMBOLS_REGISTERS_H

enum code_register {
    CODE_RAX = 0,
    CODE_RCX = 1,
    CODE_RDX = 2,
    CODE_RBX = 3,
    CODE_RSP = 4,
    CODE_RBP = 5,
    CODE_RSI = 6,
    CODE_RDI = 7,
    CODE_R8 = 8,
    CODE_R9 = 9,
    CODE_REGISTERS = 16,
};

#endif
