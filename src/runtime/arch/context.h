/* Between the kernel's order of registers in a signal frame and the instruction set's. */
#ifndef ICHNAEA_RUNTIME_ARCH_CONTEXT_H
#define ICHNAEA_RUNTIME_ARCH_CONTEXT_H

#include "runtime/arch/cpu.h"
#include "runtime/arch/signals.h"

#include <stddef.h>

size_t context_gpr_offset(unsigned reg);
void context_to_registers(const struct kernel_context *context, struct registers *regs);
void context_from_registers(struct kernel_context *context, const struct registers *regs);

#endif
