/* The decoder's view of an instruction, shared by the files that turn it into a struct instruction. */
#ifndef ICHNAEA_RUNTIME_ARCH_DECODED_H
#define ICHNAEA_RUNTIME_ARCH_DECODED_H

#include "runtime/arch/instruction.h"

#include <Zydis/Zydis.h>

struct decoded {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Sets the form and the lanes if a mask or a vector of indexes decides what `memory` touches. */
void decode_lanes(struct instruction *instruction, const struct decoded *decoded, const ZydisDecodedOperand *memory);

#endif
