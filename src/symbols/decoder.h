/* Decodes x86-64 instructions with Zydis, for the parts of the tool that follow a program's code. */
#ifndef ICHNAEA_SYMBOLS_DECODER_H
#define ICHNAEA_SYMBOLS_DECODER_H

#include "symbols/module_file.h"
#include "symbols/registers.h"

#include <Zydis/Zydis.h>

struct decoded_instruction {
    uint64_t address;
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* These return false if no instruction is there. */
bool instruction_decode_bytes(const uint8_t *bytes, size_t size, uint64_t address,
                              struct decoded_instruction *instruction);
bool instruction_decode_at(struct module_file *file, uint64_t address, struct decoded_instruction *instruction);

/* Whether the code starts with a `jmp`, perhaps behind an `endbr64`, as an entry of the PLT does. */
bool instruction_decode_jump(struct module_file *file, uint64_t address, struct decoded_instruction *jump);

static inline uint64_t instruction_end(const struct decoded_instruction *instruction)
{
    return instruction->address + instruction->info.length;
}

/* The code_register that `name` is a part of, or `otherwise` if it is no general register. */
static inline uint8_t general_register(ZydisRegister name, uint8_t otherwise)
{
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ? (uint8_t)(whole - ZYDIS_REGISTER_RAX)
                                                                      : otherwise;
}

#endif
