#include "symbols/code_instruction.h"

#include "symbols/decoder.h"

/* Where glibc keeps the canary in the thread's control block. */
#define CANARY_OFFSET 0x28

uint8_t code_register_from_dwarf(uint64_t number)
{
    static const uint8_t first[] = {CODE_RAX, CODE_RDX, CODE_RCX, CODE_RBX, CODE_RSI, CODE_RDI, CODE_RBP, CODE_RSP};
    if (number >= CODE_REGISTERS) {
        return LOCAL_BASE_NONE;
    }
    return number < sizeof first ? first[number] : (uint8_t)number;
}

static enum code_operation operation_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return CODE_NOP;
    case ZYDIS_MNEMONIC_PUSH:
        return CODE_PUSH;
    case ZYDIS_MNEMONIC_POP:
        return CODE_POP;
    case ZYDIS_MNEMONIC_LEAVE:
        return CODE_LEAVE;
    case ZYDIS_MNEMONIC_MOV:
        return CODE_MOVE;
    case ZYDIS_MNEMONIC_LEA:
        return CODE_LEA;
    case ZYDIS_MNEMONIC_ADD:
        return CODE_ADD;
    case ZYDIS_MNEMONIC_SUB:
        return CODE_SUBTRACT;
    case ZYDIS_MNEMONIC_AND:
        return CODE_AND;
    case ZYDIS_MNEMONIC_CMP:
        return CODE_COMPARE;
    case ZYDIS_MNEMONIC_CALL:
    case ZYDIS_MNEMONIC_SYSCALL:
        return CODE_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return CODE_JUMP;
    case ZYDIS_MNEMONIC_RET:
        return CODE_RETURN;
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return CODE_TRAP;
    default:
        return decoded->meta.category == ZYDIS_CATEGORY_COND_BR ? CODE_BRANCH : CODE_OTHER;
    }
}

static void take_memory(struct code_instruction *instruction, const ZydisDecodedOperand *operand)
{
    const bool is_stack_top =
        operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && operand->mem.segment == ZYDIS_REGISTER_SS;
    if (is_stack_top || instruction->operation == CODE_NOP || instruction->stores) {
        return;
    }
    const bool is_relative = operand->mem.base == ZYDIS_REGISTER_RIP;
    instruction->has_memory = true;
    instruction->stores = (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    instruction->base = is_relative ? LOCAL_BASE_MODULE : general_register(operand->mem.base, LOCAL_BASE_NONE);
    instruction->index = general_register(operand->mem.index, LOCAL_BASE_NONE);
    instruction->size = instruction->operation == CODE_LEA ? 1 : operand->size / 8;
    instruction->displacement =
        operand->mem.disp.value + (is_relative ? (int64_t)code_instruction_end(instruction) : 0);
    instruction->loads_canary = instruction->operation == CODE_MOVE && !instruction->stores &&
                                operand->mem.segment == ZYDIS_REGISTER_FS && instruction->base == LOCAL_BASE_NONE &&
                                instruction->displacement == CANARY_OFFSET;
}

static void take_register(struct code_instruction *instruction, const ZydisDecodedOperand *operand, unsigned position)
{
    const uint8_t number = general_register(operand->reg.value, LOCAL_BASE_NONE);
    if (number == LOCAL_BASE_NONE) {
        return;
    }
    instruction->changed |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0 ? 1U << number : 0;
    if (operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN && position < 2) {
        *(position == 0 ? &instruction->first : &instruction->second) = number;
    }
}

bool code_instruction_decode(const uint8_t *bytes, size_t size, uint64_t address, struct code_instruction *instruction)
{
    struct decoded_instruction decoded;
    if (!instruction_decode_bytes(bytes, size, address, &decoded)) {
        return false;
    }
    *instruction = (struct code_instruction){.address = address,
                                             .length = decoded.info.length,
                                             .operation = operation_of(&decoded.info),
                                             .first = LOCAL_BASE_NONE,
                                             .second = LOCAL_BASE_NONE,
                                             .base = LOCAL_BASE_NONE,
                                             .index = LOCAL_BASE_NONE};
    for (unsigned i = 0; i < decoded.info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded.operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            take_memory(instruction, operand);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            take_register(instruction, operand, i);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
            instruction->target = code_instruction_end(instruction) + operand->imm.value.u;
        } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            instruction->immediate = operand->imm.value.s;
        }
    }
    return true;
}
