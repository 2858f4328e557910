#include "runtime/arch/context.h"

#define AT(name) offsetof(struct kernel_context, name)

size_t context_gpr_offset(unsigned reg)
{
    static const uint8_t offsets[GPR_COUNT] = {AT(rax), AT(rcx), AT(rdx), AT(rbx), AT(rsp), AT(rbp), AT(rsi), AT(rdi),
                                               AT(r8),  AT(r9),  AT(r10), AT(r11), AT(r12), AT(r13), AT(r14), AT(r15)};
    return offsets[reg];
}

void context_to_registers(const struct kernel_context *context, struct registers *regs)
{
    for (unsigned reg = 0; reg < GPR_COUNT; reg++) {
        regs->gpr[reg] = *(const uint64_t *)((const uint8_t *)context + context_gpr_offset(reg));
    }
    regs->flags = context->flags;
    regs->rip = context->rip;
}

void context_from_registers(struct kernel_context *context, const struct registers *regs)
{
    for (unsigned reg = 0; reg < GPR_COUNT; reg++) {
        *(uint64_t *)((uint8_t *)context + context_gpr_offset(reg)) = regs->gpr[reg];
    }
    context->flags = regs->flags;
    context->rip = regs->rip;
}
