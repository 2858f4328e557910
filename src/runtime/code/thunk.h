/* A thunk runs one instruction of the program's on thread->regs, with its operand wherever thunk_run says. */
#ifndef ICHNAEA_RUNTIME_CODE_THUNK_H
#define ICHNAEA_RUNTIME_CODE_THUNK_H

#include "runtime/arch/instruction.h"

/* Needs the runtime lock. NULL if there is no executable memory. */
const void *thunk_build(const struct instruction *instruction);

#endif
