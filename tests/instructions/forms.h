/* The instruction forms that touch memory, and random cases of them. */
#ifndef ICHNAEA_TESTS_FORMS_H
#define ICHNAEA_TESTS_FORMS_H

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct instruction {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool instruction_decode(const void *bytes, struct instruction *instruction);
bool instruction_is_named(const struct instruction *instruction, const char *pattern);
bool operand_is_memory(const ZydisDecodedOperand *operand);

/* The number of a general register, or of the one that it is part of; or -1. */
int register_number(ZydisRegister name);

/* Sweeps the opcode maps, and calls `visit` once for each mnemonic, encoding and list of operand types. */
void forms_sweep(void (*visit)(const struct instruction *form));

/* Where a branch in the slot at `address` should go. It skips an instruction that falling through would run. */
uintptr_t case_branch_target(uintptr_t address);

/* Encodes the form into a slot, with random registers, addressing, mask and prefixes. Some draws do not encode. */
bool case_encode(const struct instruction *form, uintptr_t address, uint8_t *slot);

#endif
