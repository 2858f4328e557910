/* Decoding the program's code. Needs the runtime lock and an open guard. */
#ifndef ICHNAEA_RUNTIME_CODE_DECODER_H
#define ICHNAEA_RUNTIME_CODE_DECODER_H

#include "runtime/arch/instruction.h"

/* False if the bytes there are no instruction. */
bool decoder_read(struct instruction *instruction, uintptr_t address);

/* Whether the address lies in the decoder's own libraries, which the runtime brought with it. */
bool decoder_owns(uintptr_t address);

#endif
